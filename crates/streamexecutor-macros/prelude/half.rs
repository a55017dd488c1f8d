//! The methods of `f16` and `bf16`. The compiler does their operators in `f32`, as `half` does.

#[inherent]
trait Half: Primitive {
    fn to_f32(self) -> f32 {
        self as f32
    }

    fn to_f64(self) -> f64 {
        self as f64
    }

    fn from_f32(value: f32) -> Self {
        value as Self
    }

    fn to_bits(self) -> u16 {
        same_bits(self)
    }

    fn from_bits(bits: u16) -> Self {
        same_bits(bits)
    }

    fn is_nan(self) -> bool {
        self != self
    }

    fn is_finite(self) -> bool {
        self.to_f32().is_finite()
    }

    fn is_infinite(self) -> bool {
        self.to_f32().is_infinite()
    }

    fn is_sign_negative(self) -> bool {
        self.to_bits() >= 0x8000
    }

    fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }

    fn copysign(self, sign: Self) -> Self {
        Self::from_bits(self.to_bits() & 0x7fff | sign.to_bits() & 0x8000)
    }

    fn signum(self) -> Self {
        if self.is_nan() { self } else { Self::from_f32(1.0).copysign(self) }
    }

    fn min(self, other: Self) -> Self {
        if self.is_nan() || other < self { other } else { self }
    }

    fn max(self, other: Self) -> Self {
        if self.is_nan() || other > self { other } else { self }
    }

    fn clamp(self, min: Self, max: Self) -> Self {
        clamped(self, min, max)
    }

    fn total_cmp(&self, other: &Self) -> Ordering {
        total_order(self.to_bits() as i16, other.to_bits() as i16)
    }
}

impl Half for f16 {}
impl Half for bf16 {}

impl<T: Half> Sum for T {
    fn sum<I: Iterator<Item = T>>(terms: I) -> T {
        T::from_f32(terms.map(T::to_f32).sum())
    }
}

impl<T: Half> Sum<&T> for T {
    fn sum<I: Iterator<Item = &T>>(terms: I) -> T {
        terms.copied().sum()
    }
}

impl<T: Half> Product for T {
    fn product<I: Iterator<Item = T>>(factors: I) -> T {
        T::from_f32(factors.map(T::to_f32).product())
    }
}

impl<T: Half> Product<&T> for T {
    fn product<I: Iterator<Item = &T>>(factors: I) -> T {
        factors.copied().product()
    }
}
