//! `core::num::Saturating`.

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Saturating<T>(pub T);

impl<T> Wraps<T> for Saturating<T> {
    fn number(self) -> T {
        self.0
    }
}

impl<T: Overflow> Add for Saturating<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Saturating(self.0.saturating_add(other.0))
    }
}

impl<T: Overflow, R: Wraps<T>> AddAssign<R> for Saturating<T> {
    fn add_assign(&mut self, other: R) {
        self.0 = self.0.saturating_add(other.number());
    }
}

impl<T: Overflow> Sub for Saturating<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Saturating(self.0.saturating_sub(other.0))
    }
}

impl<T: Overflow, R: Wraps<T>> SubAssign<R> for Saturating<T> {
    fn sub_assign(&mut self, other: R) {
        self.0 = self.0.saturating_sub(other.number());
    }
}

impl<T: Overflow> Mul for Saturating<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Saturating(self.0.saturating_mul(other.0))
    }
}

impl<T: Overflow, R: Wraps<T>> MulAssign<R> for Saturating<T> {
    fn mul_assign(&mut self, other: R) {
        self.0 = self.0.saturating_mul(other.number());
    }
}

impl<T: Overflow> Div for Saturating<T> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Saturating(self.0.saturating_div(other.0))
    }
}

impl<T: Overflow, R: Wraps<T>> DivAssign<R> for Saturating<T> {
    fn div_assign(&mut self, other: R) {
        self.0 = self.0.saturating_div(other.number());
    }
}
