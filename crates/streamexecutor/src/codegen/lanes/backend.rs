//! What an instruction set provides.

use super::super::Isa;
use super::{Area, Lane, M, Strips, V};

/// An instruction set, and the size of its gang.
pub trait Simd: Backend {
    /// Which one it is.
    const ISA: Isa;
    /// The threads that run at once. It divides 16.
    const LANES: usize;
}

/// Whether it is SSE2, NEON or the like. So few lanes are best moved one by one, and their
/// conversions to integers saturate.
pub(super) const fn is_basic<S: Simd>() -> bool {
    S::LANES <= 4
}

/// The primitives of a [`Simd`].
///
/// The memory operations have the contracts of the methods of [`V`] that call them.
pub trait Backend: Copy + 'static {
    /// Whether operations are written lane by lane, for LLVM to vectorise as it can.
    const PORTABLE: bool = false;
    /// Whether `mul_add` is one instruction.
    const FMA: bool = true;
    /// Whether [`Register::scale`], [`Register::exponent`] and [`Register::mantissa`] exist.
    const EXPONENTS: bool = false;
    /// Whether [`Self::load_interleaved`] and [`Self::store_interleaved`] exist.
    const INTERLEAVES: bool = false;

    /// The pieces in which a register is stored, for its lanes to be read back.
    type Spill: Copy;
    type Mask: Mask;
    type I32: Register<Self, Element = i32>;
    type I64: Register<Self, Element = i64>;
    type F32: Register<Self, Element = f32>;
    type F64: Register<Self, Element = f64>;

    /// Calls an `#[inline(always)]` closure from a function that has the target features.
    ///
    /// # Safety
    ///
    /// The processor has the instruction set.
    unsafe fn with_features<A, R>(argument: A, function: impl FnOnce(A) -> R) -> R;

    /// The same, from a function that is not inlined unless it is [`Self::PORTABLE`].
    ///
    /// # Safety
    ///
    /// The processor has the instruction set.
    #[inline(always)]
    unsafe fn apart<A, R>(argument: A, function: impl FnOnce(A) -> R) -> R {
        /// rustc ignores this attribute on a function that has target features.
        #[inline(never)]
        unsafe fn call<S: Backend, A, R>(argument: A, function: impl FnOnce(A) -> R) -> R {
            // SAFETY: as below.
            unsafe { S::with_features(argument, function) }
        }
        // SAFETY: the caller's contract.
        unsafe {
            if const { Self::PORTABLE } {
                Self::with_features(argument, function)
            } else {
                call::<Self, A, R>(argument, function)
            }
        }
    }

    /// The lanes at these places of two vectors end to end, modulo their number.
    fn permute(low: V<u32, Self>, high: V<u32, Self>, places: V<u32, Self>) -> V<u32, Self>
    where
        Self: Simd;

    /// Converts between integers of 32 and of 64 bits, between those and floats, between the two
    /// floats, and between `f16` and `f32`. A float out of an integer's range gives any value.
    /// One that [`is_basic`] saturates instead, and converts floats to narrow integers too.
    fn convert<T: Lane, U: Lane>(value: V<T, Self>) -> V<U, Self>
    where
        Self: Simd;

    unsafe fn load<T: Lane, const RACY: bool>(ptr: *const u8, mask: M<Self>) -> V<T, Self>
    where
        Self: Simd;

    unsafe fn load_whole<T: Lane, const RACY: bool>(ptr: *const u8) -> V<T, Self>
    where
        Self: Simd;

    unsafe fn gather<T: Lane, const RACY: bool>(
        area: Area,
        offsets: V<u32, Self>,
        mask: M<Self>,
    ) -> V<T, Self>
    where
        Self: Simd;

    /// The same for aligned elements, which may lie near enough to be loaded together.
    #[inline(always)]
    unsafe fn gather_aligned<T: Lane, const RACY: bool>(
        area: Area,
        offsets: V<u32, Self>,
        mask: M<Self>,
    ) -> V<T, Self>
    where
        Self: Simd,
    {
        // SAFETY: the caller's contract.
        unsafe { V::gather_near_or_far::<RACY>(area, offsets, mask) }
    }

    #[inline(always)]
    unsafe fn scatter<T: Lane, const RACY: bool>(
        value: V<T, Self>,
        start: *mut u8,
        offsets: V<u32, Self>,
        mask: M<Self>,
    ) where
        Self: Simd,
    {
        // SAFETY: the caller's contract.
        unsafe { value.scatter_each::<RACY>(start, offsets, mask) }
    }

    /// Reads the [`width`](super::strips::width) of every lane's strip.
    unsafe fn load_strips<const RACY: bool, const WORDS: usize>(
        address: impl Fn(usize) -> *const u8,
    ) -> Strips<Self>
    where
        Self: Simd;

    unsafe fn store_strips<const RACY: bool, const WORDS: usize>(
        strips: Strips<Self>,
        mask: M<Self>,
        address: impl Fn(usize) -> *mut u8,
    ) where
        Self: Simd;

    /// Reads a whole gang's strips, which are `STRIDE` bytes long and touch: 8, 12 or 16.
    unsafe fn load_interleaved<const RACY: bool, const STRIDE: usize>(
        _ptr: *const u8,
    ) -> Strips<Self>
    where
        Self: Simd,
    {
        unreachable!("no instruction interleaves")
    }

    /// Writes such strips, to memory that may be racy.
    unsafe fn store_interleaved<const STRIDE: usize>(_strips: Strips<Self>, _ptr: *mut u8)
    where
        Self: Simd,
    {
        unreachable!("no instruction interleaves")
    }

    unsafe fn store<T: Lane, const RACY: bool>(value: V<T, Self>, ptr: *mut u8, mask: M<Self>)
    where
        Self: Simd;

    unsafe fn load_strided<T: Lane, const RACY: bool>(
        ptr: *const u8,
        stride: usize,
        mask: M<Self>,
    ) -> V<T, Self>
    where
        Self: Simd;

    unsafe fn store_strided<T: Lane, const RACY: bool>(
        value: V<T, Self>,
        ptr: *mut u8,
        stride: usize,
        mask: M<Self>,
    ) where
        Self: Simd;
}

/// One truth value for each lane. It exists only if the processor has the instruction set.
pub trait Mask: Copy {
    /// # Safety
    ///
    /// The processor has the instruction set, and `n` is at most the number of lanes.
    unsafe fn first_n(n: usize) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn not(self) -> Self;
    fn bits(self) -> u32;

    #[inline(always)]
    fn any(self) -> bool {
        self.bits() != 0
    }

    #[inline(always)]
    fn all(self, lanes: usize) -> bool {
        self.bits() == (1 << lanes) - 1
    }
}

/// Declares operations that only integer registers, or only float registers, have.
macro_rules! optional {
    ($($(#[$doc:meta])* fn $name:ident($($operand:ident),*) -> $result:ty;)*) => {$(
        $(#[$doc])*
        fn $name(self $(, $operand: Self)*) -> $result {
            $(let _ = $operand;)*
            unreachable!("{} has no `{}`", Self::Element::NAME, stringify!($name))
        }
    )*};
}

/// One number for each lane, laid out as an array. It exists only if the processor has the
/// instruction set, and every bit pattern is valid.
pub trait Register<S: Backend>: Copy {
    type Element: Lane;

    /// # Safety
    ///
    /// The processor has the instruction set.
    unsafe fn splat(value: Self::Element) -> Self;
    fn select(mask: S::Mask, yes: Self, no: Self) -> Self;

    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// `other` if either is NaN.
    fn min(self, other: Self) -> Self;
    /// `other` if either is NaN.
    fn max(self, other: Self) -> Self;
    fn eq(self, other: Self) -> S::Mask;
    fn gt(self, other: Self) -> S::Mask;

    // Integers. A shift by the lane's width or more gives any value.
    optional! {
        /// The upper half of the unsigned product, for 32 bits.
        fn mul_high(other) -> Self;
        fn shl(amount) -> Self;
        fn shr(amount) -> Self;
        fn shr_unsigned(amount) -> Self;
        fn min_unsigned(other) -> Self;
        fn max_unsigned(other) -> Self;
        fn gt_unsigned(other) -> S::Mask;
    }

    // Floats.
    optional! {
        fn div(other) -> Self;
        fn mul_add(factor, addend) -> Self;
        fn sqrt() -> Self;
        /// `1 / sqrt(self)` to 11 bits or more, for `f32` unless the instruction set [`is_basic`].
        fn rough_inverse_sqrt() -> Self;
        fn floor() -> Self;
        fn ceil() -> Self;
        fn trunc() -> Self;
        fn round_ties_even() -> Self;
        fn ge(other) -> S::Mask;
        /// Multiplies by two to a whole power.
        fn scale(power) -> Self;
        /// The floor of the base-2 logarithm of the magnitude.
        fn exponent() -> Self;
        /// The value scaled into `0.75..1.5`: 1 for zeros and infinity, NaN below zero.
        fn mantissa() -> Self;
    }
}
