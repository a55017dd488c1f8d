//! `num_complex::Complex`. Each result has the bits that version 0.4 of that crate gives.

#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Complex<T> {
    pub re: T,
    pub im: T,
}

pub type Complex32 = Complex<f32>;
pub type Complex64 = Complex<f64>;

pub fn c32<T: Into<f32>>(re: T, im: T) -> Complex32 {
    Complex::new(re.into(), im.into())
}

pub fn c64<T: Into<f64>>(re: T, im: T) -> Complex64 {
    Complex::new(re.into(), im.into())
}

impl<T> Complex<T> {
    pub fn new(re: T, im: T) -> Self {
        Complex { re, im }
    }
}

impl<T: Primitive> Complex<T> {
    pub const ZERO: Self = Self::new(0, 0);
    pub const ONE: Self = Self::new(1, 0);
    pub const I: Self = Self::new(0, 1);

    pub fn i() -> Self {
        Self::new(0, 1)
    }

    pub fn norm_sqr(&self) -> T {
        self.re * self.re + self.im * self.im
    }

    pub fn scale(&self, by: T) -> Self {
        Self::new(self.re * by, self.im * by)
    }

    pub fn unscale(&self, by: T) -> Self {
        Self::new(self.re / by, self.im / by)
    }

    pub fn conj(&self) -> Self {
        Self::new(self.re, -self.im)
    }

    pub fn inv(&self) -> Self {
        self.conj().unscale(self.norm_sqr())
    }

    pub fn powi(&self, n: i32) -> Self {
        if n < 0 { self.inv().powu(n.unsigned_abs()) } else { self.powu(n as u32) }
    }

    pub fn powu(&self, mut n: u32) -> Self {
        let (mut base, mut product) = (*self, None);
        while n > 0 {
            if n & 1 == 1 {
                product = Some(product.map_or(base, |so_far: Self| so_far.times(base)));
            }
            (base, n) = (base.times(base), n >> 1);
        }
        product.unwrap_or(Self::new(1, 0))
    }

    fn times(self, other: Self) -> Self {
        Self::new(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }
}

impl<T: Arithmetic> Complex<T> {
    pub fn l1_norm(&self) -> T {
        self.re.abs() + self.im.abs()
    }
}

impl<T: Real> Complex<T> {
    pub fn cis(phase: T) -> Self {
        Self::new(phase.cos(), phase.sin())
    }

    pub fn norm(self) -> T {
        self.re.hypot(self.im)
    }

    pub fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    pub fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }

    pub fn from_polar(radius: T, angle: T) -> Self {
        Self::new(radius * angle.cos(), radius * angle.sin())
    }

    pub fn ln(self) -> Self {
        Self::new(self.norm().ln(), self.arg())
    }

    pub fn sin(self) -> Self {
        Self::new(self.re.sin() * self.im.cosh(), self.re.cos() * self.im.sinh())
    }

    pub fn cos(self) -> Self {
        Self::new(self.re.cos() * self.im.cosh(), -self.re.sin() * self.im.sinh())
    }

    pub fn sinh(self) -> Self {
        Self::new(self.re.sinh() * self.im.cos(), self.re.cosh() * self.im.sin())
    }

    pub fn cosh(self) -> Self {
        Self::new(self.re.cosh() * self.im.cos(), self.re.sinh() * self.im.sin())
    }

    pub fn is_nan(self) -> bool {
        self.re.is_nan() || self.im.is_nan()
    }

    pub fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    pub fn is_infinite(self) -> bool {
        !self.is_nan() && !self.is_finite()
    }

    pub fn powf(self, n: T) -> Self {
        if n == 0 { Self::new(1, 0) } else { Self::from_polar(self.norm().powf(n), self.arg() * n) }
    }

    pub fn exp(self) -> Self {
        let Complex { re, im } = self;
        if re == T::NEG_INFINITY && !im.is_finite() {
            Self::new(0, 0)
        } else if re == T::INFINITY && !im.is_finite() {
            Self::new(re, T::NAN)
        } else if (re == T::INFINITY || re.is_nan()) && im == 0 {
            self
        } else {
            Self::from_polar(re.exp(), im)
        }
    }

    pub fn sqrt(self) -> Self {
        let Complex { re, im } = self;
        if im == 0 && T::ONE.copysign(re) > 0 {
            Self::new(re.sqrt(), im)
        } else if im == 0 {
            Self::new(0, (-re).sqrt().copysign(im))
        } else if re == 0 {
            let half = (im.abs() / 2).sqrt();
            Self::new(half, half.copysign(im))
        } else {
            Self::from_polar(self.norm().sqrt(), self.arg() / 2)
        }
    }
}

impl<T: Primitive> From<T> for Complex<T> {
    fn from(re: T) -> Self {
        Self::new(re, 0)
    }
}

/// An operand of an operator.
trait Operand<T> {
    fn value(self) -> Complex<T>;
}

impl<T> Operand<T> for Complex<T> {
    fn value(self) -> Complex<T> {
        self
    }
}

impl<T> Operand<T> for &Complex<T> {
    fn value(self) -> Complex<T> {
        *self
    }
}

impl<A: Operand<T>, B: Operand<T>, T: Primitive> Add<B> for A {
    type Output = Complex<T>;
    fn add(self, other: B) -> Complex<T> {
        let (a, b) = (self.value(), other.value());
        Complex::new(a.re + b.re, a.im + b.im)
    }
}

impl<A: Operand<T>, T: Primitive> Add<T> for A {
    type Output = Complex<T>;
    fn add(self, other: T) -> Complex<T> {
        let a = self.value();
        Complex::new(a.re + other, a.im)
    }
}

impl<B: Operand<T>, T: Primitive> Add<B> for T {
    type Output = Complex<T>;
    fn add(self, other: B) -> Complex<T> {
        let b = other.value();
        Complex::new(self + b.re, b.im)
    }
}

impl<T, R> AddAssign<R> for Complex<T>
where
    Complex<T>: Add<R, Output = Complex<T>>,
{
    fn add_assign(&mut self, other: R) {
        *self = *self + other;
    }
}

impl<A: Operand<T>, B: Operand<T>, T: Primitive> Sub<B> for A {
    type Output = Complex<T>;
    fn sub(self, other: B) -> Complex<T> {
        let (a, b) = (self.value(), other.value());
        Complex::new(a.re - b.re, a.im - b.im)
    }
}

impl<A: Operand<T>, T: Primitive> Sub<T> for A {
    type Output = Complex<T>;
    fn sub(self, other: T) -> Complex<T> {
        let a = self.value();
        Complex::new(a.re - other, a.im)
    }
}

impl<B: Operand<T>, T: Primitive> Sub<B> for T {
    type Output = Complex<T>;
    fn sub(self, other: B) -> Complex<T> {
        let b = other.value();
        Complex::new(self - b.re, 0 - b.im)
    }
}

impl<T, R> SubAssign<R> for Complex<T>
where
    Complex<T>: Sub<R, Output = Complex<T>>,
{
    fn sub_assign(&mut self, other: R) {
        *self = *self - other;
    }
}

impl<A: Operand<T>, B: Operand<T>, T: Primitive> Mul<B> for A {
    type Output = Complex<T>;
    fn mul(self, other: B) -> Complex<T> {
        self.value().times(other.value())
    }
}

impl<A: Operand<T>, T: Primitive> Mul<T> for A {
    type Output = Complex<T>;
    fn mul(self, other: T) -> Complex<T> {
        let a = self.value();
        Complex::new(a.re * other, a.im * other)
    }
}

impl<B: Operand<T>, T: Primitive> Mul<B> for T {
    type Output = Complex<T>;
    fn mul(self, other: B) -> Complex<T> {
        let b = other.value();
        Complex::new(self * b.re, self * b.im)
    }
}

impl<T, R> MulAssign<R> for Complex<T>
where
    Complex<T>: Mul<R, Output = Complex<T>>,
{
    fn mul_assign(&mut self, other: R) {
        *self = *self * other;
    }
}

impl<A: Operand<T>, B: Operand<T>, T: Primitive> Div<B> for A {
    type Output = Complex<T>;
    fn div(self, other: B) -> Complex<T> {
        let (a, b) = (self.value(), other.value());
        Complex::new(
            (a.re * b.re + a.im * b.im) / b.norm_sqr(),
            (a.im * b.re - a.re * b.im) / b.norm_sqr(),
        )
    }
}

impl<A: Operand<T>, T: Primitive> Div<T> for A {
    type Output = Complex<T>;
    fn div(self, other: T) -> Complex<T> {
        let a = self.value();
        Complex::new(a.re / other, a.im / other)
    }
}

impl<B: Operand<T>, T: Primitive> Div<B> for T {
    type Output = Complex<T>;
    fn div(self, other: B) -> Complex<T> {
        let b = other.value();
        Complex::new(self * b.re / b.norm_sqr(), 0 - self * b.im / b.norm_sqr())
    }
}

impl<T, R> DivAssign<R> for Complex<T>
where
    Complex<T>: Div<R, Output = Complex<T>>,
{
    fn div_assign(&mut self, other: R) {
        *self = *self / other;
    }
}

impl<A: Operand<T>, T: Primitive> Neg for A {
    type Output = Complex<T>;
    fn neg(self) -> Complex<T> {
        let a = self.value();
        Complex::new(-a.re, -a.im)
    }
}

impl<A: Operand<T>, T: Primitive> Sum<A> for Complex<T> {
    fn sum<I: Iterator<Item = A>>(terms: I) -> Self {
        terms.fold(Self::new(0, 0), |sum, term| sum + term.value())
    }
}

impl<A: Operand<T>, T: Primitive> Product<A> for Complex<T> {
    fn product<I: Iterator<Item = A>>(factors: I) -> Self {
        factors.fold(Self::new(1, 0), |product, factor| product.times(factor.value()))
    }
}
