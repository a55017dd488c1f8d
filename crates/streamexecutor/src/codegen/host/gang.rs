//! What generated code does with a gang, on top of the lane library.
//!
//! A *ramp* is the indices `base + lane * stride`, wrapping. Most indices are ramps, and scalar
//! arithmetic on their ends is cheaper than 64-bit vector arithmetic on their lanes.

use std::hint::cold_path;

use crate::codegen::lanes::{Lane, M, Simd, V, scalar};

/// The most vectors of a private array that are worth copying so that they can stay in registers.
const REGISTER_ARRAY: usize = 64;

/// The lanes in which `base + lane < bound`.
///
/// # Safety
///
/// The processor has the instruction set.
#[inline(always)]
pub unsafe fn lanes_below<S: Simd>(base: usize, bound: usize) -> M<S> {
    // SAFETY: the caller's promise.
    unsafe {
        if base < bound.saturating_sub(S::LANES - 1) {
            return M::splat(true);
        }
        let before_wrap = M::first_n(bound.saturating_sub(base));
        if base <= usize::MAX - S::LANES {
            return before_wrap;
        }
        cold_path();
        let zero_lane = base.wrapping_neg();
        before_wrap.or(M::first_n(zero_lane.saturating_add(bound)).and_not(M::first_n(zero_lane)))
    }
}

/// The lanes in which `base + lane <= bound`.
///
/// # Safety
///
/// The processor has the instruction set.
#[inline(always)]
pub unsafe fn lanes_at_most<S: Simd>(base: usize, bound: usize) -> M<S> {
    // SAFETY: the caller's promise.
    unsafe { if bound == usize::MAX { M::splat(true) } else { lanes_below(base, bound + 1) } }
}

/// The lane in which `base + lane == bound`, if any.
///
/// # Safety
///
/// The processor has the instruction set.
#[inline(always)]
pub unsafe fn lane_at<S: Simd>(base: usize, bound: usize) -> M<S> {
    let lane = bound.wrapping_sub(base).min(S::LANES);
    // SAFETY: the caller's promise.
    unsafe { M::first_n(lane + 1).and_not(M::first_n(lane)) }
}

/// Whether a ramp is less than `bound` in every lane, or greater if `ABOVE`.
///
/// `T` has 32 bits or more, and the stride at most 17.
#[inline(always)]
pub fn all_pass<T: Lane, S: Simd, const ABOVE: bool>(first: T, stride: i64, bound: T) -> bool {
    let reach = scalar::cast::<u64, T>(stride.unsigned_abs() * (S::LANES as u64 - 1));
    match (ABOVE, stride < 0) {
        (false, false) => scalar::lt(first, scalar::saturating_sub(bound, reach)),
        (true, true) => scalar::gt(first, scalar::saturating_add(bound, reach)),
        (false, true) => scalar::lt(first, bound) && scalar::le(scalar::sub(first, reach), first),
        (true, false) => scalar::gt(first, bound) && scalar::ge(scalar::add(first, reach), first),
    }
}

/// Whether a ramp is below `len` in every lane. It may deny that of one with a long stride.
#[inline(always)]
pub fn all_below<S: Simd>(base: usize, stride: usize, len: usize) -> bool {
    if stride == 1 {
        return base < len.saturating_sub(S::LANES - 1);
    }
    // With a short stride, a ramp whose ends are both in a slice has not wrapped in between.
    let last = base.wrapping_add(stride.wrapping_mul(S::LANES - 1));
    base.max(last) < len.min(isize::MAX as usize) && stride as i32 as usize == stride
}

/// Whether one ramp is at most another in every lane, or below it if `STRICT`. Each is a first lane
/// and a stride of at most 17 bits.
#[inline(always)]
pub fn all_in_order<S: Simd, const STRICT: bool>(low: (usize, i64), high: (usize, i64)) -> bool {
    let last = |(first, stride): (usize, i64)| {
        first.checked_add_signed(stride as isize * (S::LANES as isize - 1))
    };
    let is_ordered = |low: usize, high: usize| if STRICT { low < high } else { low <= high };
    // Two lines that are in order at both ends are so in between.
    let ends = last(low).zip(last(high));
    ends.is_some_and(|ends| is_ordered(ends.0, ends.1)) && is_ordered(low.0, high.0)
}

/// The running lanes in which a ramp is not below `len`, as bits.
#[cold]
#[inline(never)]
pub fn ramp_beyond(base: usize, stride: usize, len: usize, running: u32) -> u32 {
    let is_beyond = |lane: usize| base.wrapping_add(stride.wrapping_mul(lane)) >= len;
    (0..16).fold(0, |bits, lane| bits | u32::from(is_beyond(lane)) << lane) & running
}

/// The running lanes in which an index of 32 bits or fewer, once widened, is not below `len`.
#[inline(always)]
pub fn beyond<T: Lane, S: Simd>(indices: V<T, S>, len: usize, running: M<S>) -> M<S> {
    let is_covered = len > u32::MAX as usize && !is_signed::<T>();
    // SAFETY: the operands exist.
    reaching(indices, len).and(running).and(unsafe { M::splat(!is_covered) })
}

/// A quicker test than [`beyond`], which may be wrong about `u32::MAX` in a slice that has it.
#[inline(always)]
pub fn may_be_beyond<T: Lane, S: Simd>(indices: V<T, S>, len: usize, running: M<S>) -> bool {
    reaching(indices, len).and(running).any()
}

#[inline(always)]
fn reaching<T: Lane, S: Simd>(indices: V<T, S>, len: usize) -> M<S> {
    // No slice is as long as a negative index would be.
    let len = len.min(if is_signed::<T>() { 1 << 31 } else { u32::MAX as usize });
    // SAFETY: the indices exist.
    indices.cast::<u32>().ge(unsafe { V::splat(len as u32) })
}

#[inline(always)]
fn is_signed<T: Lane>() -> bool {
    scalar::lt(scalar::cast::<i8, T>(-1), zero())
}

/// Indices times a constant.
///
/// # Safety
///
/// The processor has the instruction set.
#[inline(always)]
pub unsafe fn scaled<T: Lane, S: Simd>(indices: V<T, S>, size: usize) -> V<T, S> {
    // SAFETY: the caller's promise.
    unsafe {
        match size.is_power_of_two() {
            true => indices.shl(V::splat(scalar::cast(size.trailing_zeros()))),
            false => indices.mul(V::splat(scalar::cast(size))),
        }
    }
}

/// `mask as T`.
///
/// # Safety
///
/// The processor has the instruction set.
#[inline(always)]
pub unsafe fn number_of_mask<T: Lane, S: Simd>(mask: M<S>) -> V<T, S> {
    // SAFETY: the caller's promise.
    unsafe { V::select(mask, V::splat(scalar::cast::<u8, T>(1)), V::splat(zero())) }
}

/// What a variable holds before it is set.
#[inline(always)]
pub fn zero<T: Lane>() -> T {
    T::zeroed()
}

/// Where a region is to find a private array that an earlier one has left in `kept`. LLVM may keep
/// the copy of a small one in registers.
///
/// # Safety
///
/// Both pointers are valid and distinct.
#[inline(always)]
pub unsafe fn open_array<A, S: Simd>(kept: *mut A, copy: *mut A) -> *mut A {
    if size_of::<A>() > REGISTER_ARRAY * size_of::<V<u32, S>>() {
        return kept;
    }
    // SAFETY: the caller's promise.
    unsafe { copy.copy_from_nonoverlapping(kept, 1) };
    copy
}

/// Leaves a private array in `kept` for a later region.
///
/// # Safety
///
/// Both pointers are valid, and equal or distinct.
#[inline(always)]
pub unsafe fn close_array<A>(kept: *mut A, array: *mut A) {
    if kept != array {
        // SAFETY: the caller's promise.
        unsafe { kept.copy_from_nonoverlapping(array, 1) };
    }
}
