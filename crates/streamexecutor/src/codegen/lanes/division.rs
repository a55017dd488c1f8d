//! Integer division of all lanes by one number, by Granlund and Montgomery's multiplications.
//!
//! LLVM computes the factor for a literal, and otherwise moves that out of loops.

use super::backend::{Register, Simd, is_basic};
use super::lane::{bits, is, is_signed};
use super::{Lane, V, scalar};

/// Whether scalar instructions divide these integers sooner. NEON has no product of 64 bits.
pub(super) const fn divides_by_lane<T: Lane, S: Simd>() -> bool {
    S::PORTABLE || is_basic::<S>() && bits::<T>() == 64
}

impl<T: Lane, S: Simd> V<T, S> {
    /// [`Self::div`] by one integer.
    #[inline(always)]
    pub fn div_by(self, divisor: T) -> Self {
        if const { divides_by_lane::<T, S>() } {
            self.div(self.constant(divisor))
        } else if const { bits::<T>() < 64 }
            || self.is_small() && scalar::cast::<T, u64>(scalar::abs(divisor)) <= i32::MAX as u64
        {
            self.quotient_in_width::<u32, i32>(divisor)
        } else {
            self.outlined(
                #[inline(always)]
                |wide| wide.quotient_in_width::<u64, i64>(divisor),
            )
        }
    }

    /// [`Self::rem`] of floats, which is exact.
    #[inline(always)]
    pub(super) fn float_rem(self, divisor: Self) -> Self {
        let (size, unit) = (self.abs(), divisor.abs());
        let quotient = size.div(unit).trunc();
        let whole = self.like(if size_of::<T>() == 4 { 1_u64 << 23 } else { 1 << 52 });
        if !S::FMA || !quotient.lt(whole).and(unit.lt(self.like(f64::INFINITY))).all() {
            return self.zip(divisor, scalar::rem);
        }
        // The quotient is right or one too many, and either way a fused multiply loses nothing.
        let rest = quotient.neg().mul_add(unit, size);
        Self::select(rest.lt(Self::zero(self)), rest.add(unit), rest).or(self.sign_bit())
    }

    /// [`Self::rem`] by one integer.
    #[inline(always)]
    pub fn rem_by(self, divisor: T) -> Self {
        let (quotient, lower) = (self.div_by(divisor), self.like(u32::MAX));
        // LLVM then multiplies only the lower halves, here and in what is made of the result.
        if const { is::<T, u64>() } && scalar::cast::<T, u64>(divisor) <= u32::MAX.into() {
            return self.sub(quotient.and(lower).mul(self.constant(divisor).and(lower))).and(lower);
        }
        self.sub(quotient.mul(self.constant(divisor)))
    }

    /// `U` and `I` are of one width, and the one with `T`'s sign holds both operands.
    #[inline(always)]
    fn quotient_in_width<U: Lane, I: Lane>(self, divisor: T) -> Self {
        if const { !is_signed::<T>() } {
            return self.cast::<U>().unsigned_quotient(scalar::cast(divisor)).cast();
        }
        let (dividend, by) = (self.cast::<I>(), scalar::cast::<T, i64>(divisor));
        let size = dividend.abs().retype::<U>().unsigned_quotient(by.unsigned_abs()).retype::<I>();
        let sign = dividend.xor(dividend.like(by >> 63)).shr(dividend.like(-1));
        size.xor(sign).sub(sign).cast()
    }

    /// For `u32` and `u64`.
    #[inline(always)]
    fn unsigned_quotient(self, divisor: u64) -> Self {
        let divisor = divisor.max(1);
        let digits = u64::BITS - (divisor - 1).leading_zeros();
        let excess = 1u64.unbounded_shl(digits).wrapping_sub(divisor);
        let high: Self = if const { bits::<T>() == 64 } {
            let factor = ((u128::from(excess) << 64) / u128::from(divisor)) as u64 + 1;
            self.retype::<u64>().mul_high_by(factor).retype()
        } else {
            self.retype::<u32>().mul_high(self.like((excess << 32) / divisor + 1).retype()).retype()
        };
        let sum = self.sub(high).shr(self.like(digits.min(1))).add(high);
        sum.shr(self.like(digits.saturating_sub(1)))
    }
}

impl<S: Simd> V<u32, S> {
    /// [`scalar::mul_high`] in each lane.
    #[inline(always)]
    pub fn mul_high(self, other: Self) -> Self {
        Self(self.0.mul_high(other.0))
    }
}

impl<S: Simd> V<u64, S> {
    /// The upper half of the product, from four of 32 bits by 32.
    #[inline(always)]
    fn mul_high_by(self, factor: u64) -> Self {
        let (half, lower) = (self.constant(32), self.constant(u32::MAX.into()));
        let (low, high) = (self.and(lower), self.shr(half));
        let (by_low, by_high) = (self.constant(factor).and(lower), self.constant(factor >> 32));
        let middle = high.mul(by_low).add(low.mul(by_low).shr(half));
        let carry = low.mul(by_high).add(middle.and(lower)).shr(half);
        high.mul(by_high).add(middle.shr(half)).add(carry)
    }
}
