//! Vectors: making them, and getting at their lanes.

use super::backend::{Register, Simd};
use super::lane::{bits, greatest, is_narrow, is_signed};
use super::scalar::{self, Operations};
use super::{Lane, M};

/// A `T` in each lane.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct V<T: Lane, S: Simd>(pub(super) T::LaneRegister<S>);

/// `transmute` for generic code.
///
/// # Safety
///
/// The bytes of `from` are a valid `B`.
#[inline(always)]
pub unsafe fn reinterpret<A: Copy, B: Copy>(from: A) -> B {
    union Either<A: Copy, B: Copy> {
        from: A,
        to: B,
    }
    if const { size_of::<A>() != size_of::<B>() } {
        unreachable!("the sizes differ");
    }
    // SAFETY: the sizes agree, and the caller vouches for the bytes.
    unsafe { Either { from }.to }
}

impl<T: Lane, S: Simd> V<T, S> {
    /// The same in every lane.
    ///
    /// # Safety
    ///
    /// The processor has the instruction set.
    #[inline(always)]
    pub unsafe fn splat(value: T) -> Self {
        // SAFETY: the caller vouches for the processor.
        Self(unsafe { Register::splat(T::LaneOperations::widen(value)) })
    }

    /// The integers `base + lane * stride`, wrapping.
    ///
    /// # Safety
    ///
    /// The processor has the instruction set.
    #[inline(always)]
    pub unsafe fn ramp(base: T, stride: T) -> Self {
        const LONG: [i64; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
        const SHORT: [i32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
        // SAFETY: the table has this type's lane width and enough lanes for any instruction set,
        // and the caller vouches for the processor.
        unsafe {
            let table: *const Self = if const { bits::<T>() == 64 } {
                LONG.as_ptr().cast()
            } else {
                SHORT.as_ptr().cast()
            };
            table.read_unaligned().mul(Self::splat(stride)).add(Self::splat(base))
        }
    }

    /// Lane 0.
    #[inline(always)]
    pub fn first(self) -> T {
        self.lane(0)
    }

    /// The lane of this number, modulo the number of lanes.
    #[inline(always)]
    pub fn lane(self, lane: usize) -> T {
        self.get(lane)
    }

    /// `yes` where `mask` is true, and `no` elsewhere.
    #[inline(always)]
    pub fn select(mask: M<S>, yes: Self, no: Self) -> Self {
        Self(Register::select(mask.0, yes.0, no.0))
    }

    /// The same bits as another type of the same size.
    #[inline(always)]
    pub fn bitcast<U: Lane>(self) -> V<U, S> {
        self.retype::<U>().wrap()
    }

    /// [`Self::lane`] without a copy, for loops.
    #[inline(always)]
    pub(super) fn get(&self, lane: usize) -> T {
        let lanes = (&raw const *self).cast::<T::LaneWide>();
        // SAFETY: a register is an array of `S::LANES` of these.
        T::LaneOperations::narrow(unsafe { *lanes.add(lane % S::LANES) })
    }

    #[inline(always)]
    pub(super) fn set(&mut self, lane: usize, value: T) {
        let lanes = (&raw mut *self).cast::<T::LaneWide>();
        // SAFETY: a register is an array of `S::LANES` of these.
        unsafe { *lanes.add(lane % S::LANES) = T::LaneOperations::widen(value) }
    }

    /// A constant, with `self` as proof of the instruction set.
    #[inline(always)]
    pub(super) fn constant<U: Lane>(self, value: U) -> V<U, S> {
        // SAFETY: `self` exists.
        unsafe { V::splat(value) }
    }

    /// A constant of this type: `value as T`.
    #[inline(always)]
    pub(super) fn like<U: Lane>(self, value: U) -> Self {
        self.constant(scalar::cast(value))
    }

    /// The same register as another type that is held in as many bits.
    #[inline(always)]
    pub(super) fn retype<U: Lane>(self) -> V<U, S> {
        // SAFETY: every bit pattern is a valid register, and the instruction set is the same.
        unsafe { reinterpret(self) }
    }

    /// Restores the extension of a narrow type after arithmetic on its whole lane.
    #[inline(always)]
    pub(super) fn wrap(self) -> Self {
        if const { !is_narrow::<T>() } {
            self
        } else if const { is_signed::<T>() } {
            let spare = self.like(const { 32_u32.saturating_sub(bits::<T>()) }).0;
            Self(self.0.shl(spare).shr(spare))
        } else {
            Self(self.0.and(self.constant(const { greatest::<T>() as u32 }).retype::<T>().0))
        }
    }

    /// Runs an `#[inline(always)]` closure as a function of its own, with the target features.
    #[inline(always)]
    pub(super) fn outlined<R>(self, function: impl FnOnce(Self) -> R) -> R {
        // SAFETY: `self` exists.
        unsafe { S::with_features(self, function) }
    }

    /// [`Self::outlined`] for two operands.
    #[inline(always)]
    pub(super) fn outlined_with<R>(
        self,
        other: Self,
        function: impl FnOnce((Self, Self)) -> R,
    ) -> R {
        // SAFETY: `self` exists.
        unsafe { S::with_features((self, other), function) }
    }

    /// The same, for the result of a rare call. Used as it is, that would drag the value of the
    /// caller's usual path through the memory that it is returned in.
    #[inline(always)]
    pub(super) fn copied(self) -> Self {
        self.or(self)
    }

    /// Builds a vector lane by lane.
    #[inline(always)]
    pub(super) fn from_fn(proof: impl Proof<S>, mut value: impl FnMut(usize) -> T) -> Self {
        let mut result = Self::zero(proof);
        for lane in 0..S::LANES {
            result.set(lane, value(lane));
        }
        result
    }

    #[inline(always)]
    pub(super) fn zero(_proof: impl Proof<S>) -> Self {
        // SAFETY: every bit pattern is a valid register, and the processor has the instruction set.
        unsafe { std::mem::zeroed() }
    }

    /// Applies a scalar function to each lane, out of line: for calls to libm and for slow paths.
    #[inline(never)]
    pub(super) fn map<U: Lane>(self, function: impl Fn(T) -> U) -> V<U, S> {
        V::from_fn(self, |lane| function(self.get(lane)))
    }

    /// [`Self::map`] for two operands.
    #[inline(never)]
    pub(super) fn zip(self, other: Self, function: impl Fn(T, T) -> T) -> Self {
        Self::from_fn(self, |lane| function(self.get(lane), other.get(lane)))
    }
}

/// A value that exists only if the processor has the instruction set `S`.
pub(super) trait Proof<S>: Copy {}
impl<S: Simd> Proof<S> for M<S> {}
impl<T: Lane, S: Simd> Proof<S> for V<T, S> {}
