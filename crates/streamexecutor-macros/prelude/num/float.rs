//! The methods of `f32` and `f64` that a generic `Float` lacks, or has by another trait.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FpCategory {
    Nan,
    Infinite,
    Zero,
    Subnormal,
    Normal,
}

#[inherent]
trait Ieee: Real {
    type Bits: UnsignedInteger;

    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn abs(self) -> Self;
    fn clamp(self, min: Self, max: Self) -> Self {
        clamped(self, min, max)
    }

    fn to_bits(self) -> Self::Bits {
        same_bits(self)
    }

    fn from_bits(bits: Self::Bits) -> Self {
        same_bits(bits)
    }

    fn log(self, base: Self) -> Self {
        self.ln() / base.ln()
    }

    fn to_degrees(self) -> Self {
        self * 57.29577951308232
    }

    fn to_radians(self) -> Self {
        self * 0.017453292519943295
    }

    fn is_normal(self) -> bool {
        self.abs() >= Self::MIN_POSITIVE && self.is_finite()
    }

    fn classify(self) -> FpCategory {
        match self {
            _ if self.is_nan() => FpCategory::Nan,
            _ if self.is_infinite() => FpCategory::Infinite,
            _ if self.is_normal() => FpCategory::Normal,
            _ if self.is_subnormal() => FpCategory::Subnormal,
            _ => FpCategory::Zero,
        }
    }

    fn is_subnormal(self) -> bool {
        let magnitude = self.abs().to_bits();
        magnitude != 0 && magnitude < Self::MIN_POSITIVE.to_bits()
    }

    fn is_sign_negative(self) -> bool {
        Self::ONE.copysign(self) < Self::ZERO
    }

    fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }

    fn total_cmp(&self, other: &Self) -> Ordering {
        total_order(self.to_bits().cast_signed(), other.to_bits().cast_signed())
    }

    fn rem_euclid(self, other: Self) -> Self {
        let r = self % other;
        if r < 0.0 { r + other.abs() } else { r }
    }

    fn div_euclid(self, other: Self) -> Self {
        let q = (self / other).trunc();
        if self % other < 0.0 { if other > 0.0 { q - 1.0 } else { q + 1.0 } } else { q }
    }

    /// Rounded once, whether the sum would overflow or a half would underflow.
    fn midpoint(self, other: Self) -> Self {
        let is_small = self.abs() <= Self::MAX / 2.0 && other.abs() <= Self::MAX / 2.0;
        if is_small { (self + other) / 2.0 } else { self / 2.0 + other / 2.0 }
    }

    fn next_up(self) -> Self {
        let bits = self.to_bits();
        if self.is_nan() || self == Self::INFINITY {
            self
        } else if self.abs().to_bits() == 0 {
            Self::from_bits(1)
        } else if self.is_sign_positive() {
            Self::from_bits(bits + 1)
        } else {
            Self::from_bits(bits - 1)
        }
    }

    fn next_down(self) -> Self {
        -(-self).next_up()
    }
}

impl Ieee for f32 {
    type Bits = u32;
}

impl Ieee for f64 {
    type Bits = u64;
}

/// The order of two floats' bits, in which the negative ones run the other way.
fn total_order<T: Integer>(a: T, b: T) -> Ordering {
    let key = |bits: T| bits ^ (bits >> (T::BITS - 1) & T::MAX);
    order(key(a), key(b))
}
