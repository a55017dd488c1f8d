//! `core::num::Wrapping`.

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wrapping<T>(pub T);

/// What may stand on the right of an operator of `Wrapping<T>` or `Saturating<T>`.
trait Wraps<T> {
    fn number(self) -> T;
}

impl<T> Wraps<T> for Wrapping<T> {
    fn number(self) -> T {
        self.0
    }
}

impl<T> Wraps<T> for &Wrapping<T> {
    fn number(self) -> T {
        self.0
    }
}

impl<T: Integer> Wraps<T> for T {
    fn number(self) -> T {
        self
    }
}

impl<T: Overflow, R: Wraps<T>> Add<R> for Wrapping<T> {
    type Output = Self;
    fn add(self, other: R) -> Self {
        Wrapping(self.0.wrapping_add(other.number()))
    }
}

impl<T: Overflow, R: Wraps<T>> AddAssign<R> for Wrapping<T> {
    fn add_assign(&mut self, other: R) {
        *self = Add::add(*self, other);
    }
}

impl<T: Overflow, R: Wraps<T>> Sub<R> for Wrapping<T> {
    type Output = Self;
    fn sub(self, other: R) -> Self {
        Wrapping(self.0.wrapping_sub(other.number()))
    }
}

impl<T: Overflow, R: Wraps<T>> SubAssign<R> for Wrapping<T> {
    fn sub_assign(&mut self, other: R) {
        *self = Sub::sub(*self, other);
    }
}

impl<T: Overflow, R: Wraps<T>> Mul<R> for Wrapping<T> {
    type Output = Self;
    fn mul(self, other: R) -> Self {
        Wrapping(self.0.wrapping_mul(other.number()))
    }
}

impl<T: Overflow, R: Wraps<T>> MulAssign<R> for Wrapping<T> {
    fn mul_assign(&mut self, other: R) {
        *self = Mul::mul(*self, other);
    }
}

impl<T: Overflow, R: Wraps<T>> Div<R> for Wrapping<T> {
    type Output = Self;
    fn div(self, other: R) -> Self {
        Wrapping(self.0.wrapping_div(other.number()))
    }
}

impl<T: Overflow, R: Wraps<T>> DivAssign<R> for Wrapping<T> {
    fn div_assign(&mut self, other: R) {
        *self = Div::div(*self, other);
    }
}

impl<T: Overflow, R: Wraps<T>> Rem<R> for Wrapping<T> {
    type Output = Self;
    fn rem(self, other: R) -> Self {
        Wrapping(self.0.wrapping_rem(other.number()))
    }
}

impl<T: Overflow, R: Wraps<T>> RemAssign<R> for Wrapping<T> {
    fn rem_assign(&mut self, other: R) {
        *self = Rem::rem(*self, other);
    }
}

impl<T: Overflow, R: Wraps<T>> BitAnd<R> for Wrapping<T> {
    type Output = Self;
    fn bitand(self, other: R) -> Self {
        Wrapping(self.0 & other.number())
    }
}

impl<T: Overflow, R: Wraps<T>> BitAndAssign<R> for Wrapping<T> {
    fn bitand_assign(&mut self, other: R) {
        *self = BitAnd::bitand(*self, other);
    }
}

impl<T: Overflow, R: Wraps<T>> BitOr<R> for Wrapping<T> {
    type Output = Self;
    fn bitor(self, other: R) -> Self {
        Wrapping(self.0 | other.number())
    }
}

impl<T: Overflow, R: Wraps<T>> BitOrAssign<R> for Wrapping<T> {
    fn bitor_assign(&mut self, other: R) {
        *self = BitOr::bitor(*self, other);
    }
}

impl<T: Overflow, R: Wraps<T>> BitXor<R> for Wrapping<T> {
    type Output = Self;
    fn bitxor(self, other: R) -> Self {
        Wrapping(self.0 ^ other.number())
    }
}

impl<T: Overflow, R: Wraps<T>> BitXorAssign<R> for Wrapping<T> {
    fn bitxor_assign(&mut self, other: R) {
        *self = BitXor::bitxor(*self, other);
    }
}

impl<T: Overflow> Shl<usize> for Wrapping<T> {
    type Output = Self;
    fn shl(self, bits: usize) -> Self {
        Wrapping(self.0.wrapping_shl(bits as u32))
    }
}

impl<T: Overflow> ShlAssign<usize> for Wrapping<T> {
    fn shl_assign(&mut self, bits: usize) {
        *self = Shl::shl(*self, bits);
    }
}

impl<T: Overflow> Shr<usize> for Wrapping<T> {
    type Output = Self;
    fn shr(self, bits: usize) -> Self {
        Wrapping(self.0.wrapping_shr(bits as u32))
    }
}

impl<T: Overflow> ShrAssign<usize> for Wrapping<T> {
    fn shr_assign(&mut self, bits: usize) {
        *self = Shr::shr(*self, bits);
    }
}

impl<T: Overflow> Neg for Wrapping<T> {
    type Output = Self;
    fn neg(self) -> Self {
        Wrapping(self.0.wrapping_neg())
    }
}

impl<T: Overflow> Not for Wrapping<T> {
    type Output = Self;
    fn not(self) -> Self {
        Wrapping(!self.0)
    }
}

impl<T: Overflow, R: Wraps<T>> Sum<R> for Wrapping<T> {
    fn sum<I: Iterator<Item = R>>(terms: I) -> Self {
        Wrapping(terms.fold(0, |sum: T, term| sum.wrapping_add(term.number())))
    }
}

impl<T: Overflow, R: Wraps<T>> Product<R> for Wrapping<T> {
    fn product<I: Iterator<Item = R>>(factors: I) -> Self {
        Wrapping(factors.fold(1, |product: T, factor| product.wrapping_mul(factor.number())))
    }
}
