//! The exact operations on vectors. Each gives what [`scalar`] gives, lane by lane.

use super::backend::{Register, Simd, is_basic};
use super::division::divides_by_lane;
use super::lane::{bits, greatest, is, is_float, is_narrow, is_signed, is_unsigned, least};
use super::{Lane, M, V, scalar};

/// Defines methods whose operands are all vectors of one type.
macro_rules! methods {
    ($result:ty: $(fn $name:ident($this:ident $(, $operand:ident)*) $body:block)*) => {$(
        #[doc = concat!("[`scalar::", stringify!($name), "`] in each lane.")]
        #[inline(always)]
        pub fn $name($this $(, $operand: Self)*) -> $result $body
    )*};
}

/// Defines methods for which LLVM finds the best instructions from the scalar form.
macro_rules! autovectorised {
    ($($name:ident)*) => {
        methods! { Self: $(fn $name(self) {
            self.outlined(#[inline(always)] |a| Self::from_fn(a, |lane| scalar::$name(a.get(lane))))
        })* }
    };
}

impl<T: Lane, S: Simd> V<T, S> {
    methods! { Self:
        fn add(self, other) { Self(self.0.add(other.0)).wrap() }
        fn sub(self, other) { Self(self.0.sub(other.0)).wrap() }
        fn mul(self, other) { Self(self.0.mul(other.0)).wrap() }
        fn and(self, other) { Self(self.0.and(other.0)) }
        fn or(self, other) { Self(self.0.or(other.0)) }
        fn xor(self, other) { Self(self.0.xor(other.0)) }
        fn not(self) { self.xor(self.like(-1_i64)) }
        fn shl(self, amount) { Self(self.0.shl(amount.shift_amount().0)).wrap() }
        fn mul_add(self, factor, addend) { Self(self.0.mul_add(factor.0, addend.0)) }
        fn sqrt(self) { Self(self.0.sqrt()) }
        fn floor(self) { Self(self.0.floor()) }
        fn ceil(self) { Self(self.0.ceil()) }
        fn trunc(self) { Self(self.0.trunc()) }
        fn round_ties_even(self) { Self(self.0.round_ties_even()) }
        fn copysign(self, sign) { self.abs().or(sign.sign_bit()) }
    }

    methods! { M<S>:
        fn eq(self, other) { M(self.0.eq(other.0)) }
        fn ne(self, other) { self.eq(other).not() }
        fn lt(self, other) { other.gt(self) }
        fn le(self, other) { other.ge(self) }
    }

    autovectorised!(count_ones leading_zeros reverse_bits swap_bytes);

    /// [`scalar::trailing_zeros`] in each lane.
    #[inline(always)]
    pub fn trailing_zeros(self) -> Self {
        // LLVM leaves the scalar form scalar with NEON.
        if const { is_basic::<S>() && !S::PORTABLE } {
            return self.not().and(self.sub(self.like(1))).count_ones();
        }
        self.outlined(
            #[inline(always)]
            |a| Self::from_fn(a, |lane| scalar::trailing_zeros(a.get(lane))),
        )
    }

    /// Whether the lane's top bit is a digit, so that signed instructions would misread it.
    const FILLS_UNSIGNED: bool = is_unsigned::<T>() && !is_narrow::<T>();

    /// [`scalar::gt`] in each lane.
    #[inline(always)]
    pub fn gt(self, other: Self) -> M<S> {
        M(if Self::FILLS_UNSIGNED { self.0.gt_unsigned(other.0) } else { self.0.gt(other.0) })
    }

    /// [`scalar::ge`] in each lane.
    #[inline(always)]
    pub fn ge(self, other: Self) -> M<S> {
        if const { is_float::<T>() } { M(self.0.ge(other.0)) } else { other.gt(self).not() }
    }

    /// [`scalar::neg`] in each lane.
    #[inline(always)]
    pub fn neg(self) -> Self {
        if const { is_float::<T>() } {
            self.xor(self.like(-0.0_f32))
        } else {
            Self::zero(self).sub(self)
        }
    }

    /// [`scalar::abs`] in each lane.
    #[inline(always)]
    pub fn abs(self) -> Self {
        if const { is::<T, f32>() } {
            self.and(self.constant(i32::MAX).retype())
        } else if const { is::<T, f64>() } {
            self.and(self.constant(i64::MAX).retype())
        } else if const { is_signed::<T>() } {
            self.max(self.neg())
        } else {
            self
        }
    }

    /// [`scalar::round`] in each lane.
    #[inline(always)]
    pub fn round(self) -> Self {
        // A whole half would carry the float just below 0.5 up to 1.
        let half =
            const { if is::<T, f32>() { 0.5_f32.next_down() as f64 } else { 0.5_f64.next_down() } };
        self.add(self.like(half).copysign(self)).trunc()
    }

    /// [`scalar::shr`] in each lane.
    #[inline(always)]
    pub fn shr(self, amount: Self) -> Self {
        let amount = amount.shift_amount().0;
        Self(if const { is_signed::<T>() } {
            self.0.shr(amount)
        } else {
            self.0.shr_unsigned(amount)
        })
    }

    /// [`scalar::min`] in each lane.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        if const { is_float::<T>() } {
            Self::select(other.is_number(), Self(self.0.min(other.0)), self)
        } else if Self::FILLS_UNSIGNED {
            Self(self.0.min_unsigned(other.0))
        } else {
            Self(self.0.min(other.0))
        }
    }

    /// [`scalar::max`] in each lane.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        if const { is_float::<T>() } {
            Self::select(other.is_number(), Self(self.0.max(other.0)), self)
        } else if Self::FILLS_UNSIGNED {
            Self(self.0.max_unsigned(other.0))
        } else {
            Self(self.0.max(other.0))
        }
    }

    /// [`scalar::saturating_add`] in each lane.
    #[inline(always)]
    pub fn saturating_add(self, other: Self) -> Self {
        if const { is_signed::<T>() } {
            let sum = self.add(other);
            self.saturate(sum, self.xor(sum).and(other.xor(sum)))
        } else {
            self.min(other.not()).add(other)
        }
    }

    /// [`scalar::saturating_sub`] in each lane.
    #[inline(always)]
    pub fn saturating_sub(self, other: Self) -> Self {
        if const { is_signed::<T>() } {
            let difference = self.sub(other);
            self.saturate(difference, self.xor(difference).and(self.xor(other)))
        } else {
            self.max(other).sub(other)
        }
    }

    /// [`scalar::div`] in each lane.
    #[inline(always)]
    pub fn div(self, divisor: Self) -> Self {
        if const { is_float::<T>() } {
            Self(self.0.div(divisor.0))
        } else {
            self.outlined_with(
                divisor,
                #[inline(always)]
                |(a, b)| a.integer_quotient(b),
            )
        }
    }

    /// [`scalar::rem`] in each lane.
    #[inline(always)]
    pub fn rem(self, divisor: Self) -> Self {
        if const { is_float::<T>() } {
            self.float_rem(divisor)
        } else {
            self.sub(self.div(divisor).mul(divisor))
        }
    }

    /// [`scalar::is_zero_divisor`] in each lane.
    #[inline(always)]
    pub fn is_zero_divisor(self) -> M<S> {
        if const { is_float::<T>() } { self.nowhere() } else { self.eq(Self::zero(self)) }
    }

    /// [`scalar::division_overflows`] in each lane.
    #[inline(always)]
    pub fn division_overflows(self, divisor: Self) -> M<S> {
        if const { is_signed::<T>() } {
            self.eq(self.like(const { least::<T>() })).and(divisor.eq(self.like(-1_i64)))
        } else {
            self.nowhere()
        }
    }

    /// Whether it is not NaN.
    #[inline(always)]
    pub(super) fn is_number(self) -> M<S> {
        self.eq(self)
    }

    /// A zero with this float's sign.
    #[inline(always)]
    pub(super) fn sign_bit(self) -> Self {
        self.and(self.like(-0.0_f32))
    }

    /// A cheap, cautious test that every lane of this integer fits an `i32` above `i32::MIN`.
    #[inline(always)]
    pub(super) fn is_small(self) -> bool {
        let shifted = if const { is_signed::<T>() } { self.add(self.like(1 << 30)) } else { self };
        shifted.and(self.like(-1_i64 << 31)).eq(Self::zero(self)).all()
    }

    #[inline(always)]
    fn nowhere(self) -> M<S> {
        // SAFETY: `self` exists.
        unsafe { M::splat(false) }
    }

    #[inline(always)]
    fn shift_amount(self) -> Self {
        self.and(self.like(const { bits::<T>() - 1 }))
    }

    /// `wrapped`, or the limit on `self`'s side of zero where `overflow` is negative.
    #[inline(always)]
    fn saturate(self, wrapped: Self, overflow: Self) -> Self {
        let limit = self.shr(self.like(-1_i64)).xor(self.like(const { greatest::<T>() }));
        Self::select(overflow.lt(Self::zero(self)), limit, wrapped)
    }

    /// A quotient that is not whole misses a whole number by at least one part in the dividend, so
    /// a float with more digits than the dividend truncates to the right answer.
    #[inline(always)]
    fn integer_quotient(self, divisor: Self) -> Self {
        if const { divides_by_lane::<T, S>() } {
            Self::from_fn(self, |lane| scalar::div(self.get(lane), divisor.get(lane)))
        } else if const { is_narrow::<T>() } {
            self.retype::<i32>().quotient_in::<f32>(divisor.retype()).retype::<T>().wrap()
        } else if const { bits::<T>() == 32 } {
            self.quotient_in::<f64>(divisor)
        } else if self.is_small() & divisor.is_small() {
            self.cast::<i32>().quotient_in::<f64>(divisor.cast()).cast()
        } else {
            std::hint::cold_path();
            self.zip(divisor, scalar::div)
        }
    }

    /// `i32::MIN / -1` is out of range, for which x86 gives `i32::MIN`: the wrapped quotient.
    /// A conversion that saturates gives that only by way of 64 bits.
    #[inline(always)]
    fn quotient_in<F: Lane>(self, divisor: Self) -> Self {
        let (dividend, divisor) = (S::convert::<T, F>(self), S::convert::<T, F>(divisor));
        let quotient = V::<F, S>(dividend.0.div(divisor.0));
        if const { is_basic::<S>() && is::<F, f64>() } {
            S::convert::<F, i64>(quotient).cast()
        } else {
            S::convert(quotient)
        }
    }
}
