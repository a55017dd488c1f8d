//! The sealed traits behind `Scalar` and `Float`.

pub trait Arithmetic:
    Number
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + Sum
    + Product
    + Sum<&Self>
    + Product<&Self>
{
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn abs(self) -> Self;
    fn clamp(self, min: Self, max: Self) -> Self {
        clamped(self, min, max)
    }
}

impl<T: Number> Arithmetic for T {}

fn clamped<T: Primitive>(value: T, min: T, max: T) -> T {
    assert!(min <= max);
    if value < min {
        min
    } else if value > max {
        max
    } else {
        value
    }
}

#[inherent]
pub trait Real: Arithmetic + Neg<Output = Self> {
    fn sqrt(self) -> Self;
    fn cbrt(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn trunc(self) -> Self;
    fn round(self) -> Self;
    fn round_ties_even(self) -> Self;
    fn exp(self) -> Self;
    fn exp2(self) -> Self;
    fn exp_m1(self) -> Self;
    fn ln(self) -> Self;
    fn log2(self) -> Self;
    fn log10(self) -> Self;
    fn ln_1p(self) -> Self;
    fn sin(self) -> Self;
    fn cos(self) -> Self;
    fn tan(self) -> Self;
    fn asin(self) -> Self;
    fn acos(self) -> Self;
    fn atan(self) -> Self;
    fn sinh(self) -> Self;
    fn cosh(self) -> Self;
    fn tanh(self) -> Self;
    fn copysign(self, other: Self) -> Self;
    fn powf(self, other: Self) -> Self;
    fn atan2(self, other: Self) -> Self;
    fn hypot(self, other: Self) -> Self;
    fn mul_add(self, a: Self, b: Self) -> Self;
    fn recip(self) -> Self {
        Self::ONE / self
    }

    fn fract(self) -> Self {
        self - self.trunc()
    }

    fn signum(self) -> Self {
        if self != self { self } else { Self::ONE.copysign(self) }
    }

    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    fn is_nan(self) -> bool {
        self != self
    }

    fn is_finite(self) -> bool {
        self.abs() < Self::INFINITY
    }

    fn is_infinite(self) -> bool {
        self.abs() == Self::INFINITY
    }

    fn powi(self, n: i32) -> Self {
        let power = power(self, n.unsigned_abs());
        if n < 0 { power.recip() } else { power }
    }
}

impl Real for f32 {}
impl Real for f64 {}
