//! Interval arithmetic. It removes checks when a kernel is compiled, and again at each launch.

use crate::kernel::{BinaryOp, Scalar, UnaryOp};

/// The integers from the first to the second, of which there is at least one. A `bool` is 0 or 1.
///
/// An operation is called on the interval of a whole type, and gives one that holds the result for
/// any operands in theirs. A result that may wrap is the whole type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval(pub i128, pub i128);

impl Interval {
    /// Stands for a float or a generic type.
    pub const UNKNOWN: Self = Self(i128::MIN, i128::MAX);

    /// All of a type.
    pub fn of(ty: Scalar) -> Self {
        ty.int_range().map_or(Self::UNKNOWN, |(min, max)| Self(min, max))
    }

    #[inline]
    pub fn exactly(value: i128) -> Self {
        Self(value, value)
    }

    /// `0..count`, which is not empty.
    #[inline]
    pub fn indices(count: usize) -> Self {
        Self(0, count as i128 - 1)
    }

    /// `a as T`.
    #[inline]
    pub fn wrapped(self, a: Self) -> Self {
        if self.0 <= a.0 && a.1 <= self.1 { a } else { self }
    }

    pub fn unary(self, op: UnaryOp, Self(low, high): Self) -> Self {
        self.wrapped(match op {
            UnaryOp::Neg => Self(-high, -low),
            UnaryOp::Abs => Self(low.max(-high).max(0), high.max(-low)),
            UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => Self(0, 64),
            _ => self,
        })
    }

    /// A division counts only where its checks have passed.
    #[inline]
    pub fn binary(self, op: BinaryOp, a: Self, b: Self) -> Self {
        use BinaryOp::*;
        let is_constant = || a.0 == a.1 && b.0 == b.1;
        let is_natural = || a.0 >= 0 && b.0 >= 0;
        let all_bits = || (a.1.max(b.1) as u128 + 1).next_power_of_two() as i128 - 1;
        let clamped =
            |low: i128, high: i128| Self(low.clamp(self.0, self.1), high.clamp(self.0, self.1));
        self.wrapped(match op {
            Add => Self(a.0 + b.0, a.1 + b.1),
            Sub => Self(a.0 - b.1, a.1 - b.0),
            Mul if is_natural() => Self(product(a.0, b.0), product(a.1, b.1)),
            Mul => corners(a, b, i128::saturating_mul),
            Min => Self(a.0.min(b.0), a.1.min(b.1)),
            Max => Self(a.0.max(b.0), a.1.max(b.1)),
            SaturatingAdd => clamped(a.0 + b.0, a.1 + b.1),
            SaturatingSub => clamped(a.0 - b.1, a.1 - b.0),
            Shl if self.shifts_by(b) => corners(a, b, |a, b| a.saturating_mul(1 << b)),
            Shr if self.shifts_by(b) => corners(a, b, |a, b| a >> b),
            Div if b.0 > 0 => corners(a, b, |a, b| a / b),
            Div | Shr if is_natural() => Self(0, a.1),
            Rem if is_constant() && b.0 != 0 => Self::exactly(a.0 % b.0),
            Rem if is_natural() && b.1 > 0 => Self(0, a.1.min(b.1 - 1)),
            And if is_constant() => Self::exactly(a.0 & b.0),
            And if is_natural() => Self(0, a.1.min(b.1)),
            And if a.0 >= 0 => Self(0, a.1),
            And if b.0 >= 0 => Self(0, b.1),
            Or if is_constant() => Self::exactly(a.0 | b.0),
            Or if is_natural() => Self(a.0.max(b.0), all_bits()),
            Xor if is_constant() => Self::exactly(a.0 ^ b.0),
            Xor if is_natural() => Self(0, all_bits()),
            _ => self,
        })
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    /// For a value that is at least `gap` less than one of `other`.
    #[inline]
    pub fn below(self, gap: u8, other: Self) -> Self {
        self.within(self.0, other.1 - i128::from(gap))
    }

    /// For a value that is at least `gap` more than one of `other`.
    #[inline]
    pub fn above(self, gap: u8, other: Self) -> Self {
        self.within(other.0 + i128::from(gap), self.1)
    }

    /// For a value that is not equal to one of `other`.
    pub fn except(self, other: Self) -> Self {
        let is_end = |end| i128::from(other == Self::exactly(end));
        self.within(self.0 + is_end(self.0), self.1 - is_end(self.1))
    }

    /// For a value whose low `zeros` bits are zero.
    #[inline]
    pub fn multiples(self, zeros: u32) -> Self {
        self.within(-(-self.0 >> zeros << zeros), self.1 >> zeros << zeros)
    }

    /// Whether all of it is at least `gap` less than all of `other`.
    #[inline]
    pub fn is_below(self, gap: u8, other: Self) -> bool {
        self.1 + i128::from(gap) <= other.0
    }

    #[inline]
    pub fn excludes(self, value: i128) -> bool {
        value < self.0 || self.1 < value
    }

    /// If nothing is left, no thread gets here, and any interval will do.
    #[inline]
    pub fn within(self, low: i128, high: i128) -> Self {
        let (low, high) = (self.0.max(low), self.1.min(high));
        if low <= high { Self(low, high) } else { self }
    }

    /// Whether no such amount is masked.
    fn shifts_by(self, amount: Self) -> bool {
        0 <= amount.0 && amount.1 < (self.1 - self.0 + 1).ilog2().into()
    }
}

/// Of two natural numbers of 64 bits. It saturates, and is one multiplication.
#[inline]
fn product(a: i128, b: i128) -> i128 {
    (u128::from(a as u64) * u128::from(b as u64)).min(i128::MAX as u128) as i128
}

/// For an operation that is monotonic in each operand.
fn corners(a: Interval, b: Interval, operation: impl Fn(i128, i128) -> i128) -> Interval {
    let [p, q, r, s] =
        [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(a, b)| operation(a, b));
    Interval(p.min(q).min(r).min(s), p.max(q).max(r).max(s))
}

#[cfg(test)]
mod tests {
    use super::Interval;
    use crate::kernel::BinaryOp::*;
    use crate::kernel::UnaryOp::{LeadingZeros, Neg};

    type Method = fn(Interval, Interval, Interval) -> Interval;

    macro_rules! holds_every_result {
        ($name:ident, $ty:ty, $ends:expr) => {
            #[test]
            fn $name() {
                let operations: [(Method, fn($ty, $ty) -> Option<$ty>); _] = [
                    (|ty, a, b| ty.binary(Add, a, b), |a, b| Some(a.wrapping_add(b))),
                    (|ty, a, b| ty.binary(Sub, a, b), |a, b| Some(a.wrapping_sub(b))),
                    (|ty, a, b| ty.binary(Mul, a, b), |a, b| Some(a.wrapping_mul(b))),
                    (|ty, a, b| ty.binary(SaturatingAdd, a, b), |a, b| Some(a.saturating_add(b))),
                    (|ty, a, b| ty.binary(SaturatingSub, a, b), |a, b| Some(a.saturating_sub(b))),
                    (|ty, a, b| ty.binary(Div, a, b), <$ty>::checked_div),
                    (|ty, a, b| ty.binary(Rem, a, b), <$ty>::checked_rem),
                    (|ty, a, b| ty.binary(And, a, b), |a, b| Some(a & b)),
                    (|ty, a, b| ty.binary(Shl, a, b), |a, b| Some(a.wrapping_shl(b as u32))),
                    (|ty, a, b| ty.binary(Shr, a, b), |a, b| Some(a.wrapping_shr(b as u32))),
                    (|ty, a, b| ty.binary(Min, a, b), |a, b| Some(a.min(b))),
                    (|ty, a, b| ty.binary(Max, a, b), |a, b| Some(a.max(b))),
                    (|ty, a, b| ty.binary(Or, a, b), |a, b| Some(a | b)),
                    (|ty, a, b| ty.binary(Xor, a, b), |a, b| Some(a ^ b)),
                    (|ty, a, _| ty.unary(Neg, a), |a, _| Some(a.wrapping_neg())),
                    (|ty, a, _| ty.unary(LeadingZeros, a), |a, _| Some(a.leading_zeros() as _)),
                    (|_, a, b| a.below(1, b), |a, b| (a < b).then_some(a)),
                    (|_, a, b| a.above(0, b), |a, b| (a >= b).then_some(a)),
                    (|_, a, b| a.except(b), |a, b| (a != b).then_some(a)),
                    (|_, a, _| a.multiples(2), |a, _| (a % 4 == 0).then_some(a)),
                ];
                let (whole, ends) = (Interval(<$ty>::MIN.into(), <$ty>::MAX.into()), $ends);
                let spans = Vec::from_iter(
                    (0..ends.len())
                        .flat_map(|low| (low..ends.len()).map(move |high| &$ends[low..=high])),
                );
                let interval = |span: &[$ty]| Interval(span[0].into(), span[span.len() - 1].into());
                for (number, (method, operation)) in operations.into_iter().enumerate() {
                    for (xs, ys) in spans.iter().flat_map(|xs| spans.iter().map(move |ys| (xs, ys)))
                    {
                        let result = method(whole, interval(xs), interval(ys));
                        for value in
                            xs.iter().flat_map(|x| ys.iter().filter_map(|y| operation(*x, *y)))
                        {
                            assert!(
                                !result.excludes(value.into()),
                                "operation {number} of {xs:?} and {ys:?}"
                            );
                        }
                    }
                }
            }
        };
    }

    holds_every_result!(
        signed_intervals_hold_every_result,
        i8,
        [-128i8, -9, -4, -1, 0, 1, 4, 7, 8, 127]
    );
    holds_every_result!(
        widest_intervals_hold_every_result,
        u64,
        [0u64, 1, 4, 63, 64, 1 << 32, 1 << 63, u64::MAX]
    );
}
