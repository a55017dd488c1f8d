//! What generated code does with a gang, on top of the lane library.
//!
//! A *ramp* is the indices `base + lane * stride`, wrapping. Most indices are ramps, and scalar
//! arithmetic on their ends is cheaper than 64-bit vector arithmetic on their lanes.

use std::hint::cold_path;

use crate::codegen::lanes::{Lane, M, Simd, V};

/// The most vectors of a private array that are worth copying so that they can stay in registers.
const REGISTER_ARRAY: usize = 64;

/// The threads of the gang that starts at `x` in a row of `width`.
///
/// # Safety
///
/// The processor has the instruction set.
#[inline(always)]
pub unsafe fn gang_mask<S: Simd, const CONSTANT_WIDTH: bool>(x: usize, width: usize) -> M<S> {
    // SAFETY: the caller's promise.
    unsafe {
        if CONSTANT_WIDTH && width.is_multiple_of(S::LANES) {
            M::splat(true)
        } else {
            M::first_n(width - x)
        }
    }
}

/// The lanes in which `base + lane < bound`.
///
/// # Safety
///
/// The processor has the instruction set.
#[inline(always)]
pub unsafe fn lanes_below<S: Simd>(base: usize, bound: usize) -> M<S> {
    // SAFETY: the caller's promise.
    unsafe {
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

/// The first of the running lanes in which a ramp is not below `len`.
#[inline(always)]
pub fn first_beyond<S: Simd>(
    base: usize,
    stride: usize,
    len: usize,
    running: M<S>,
) -> Option<usize> {
    let whole_ramp_fits = if stride == 1 {
        base < len.saturating_sub(S::LANES - 1)
    } else {
        // With a short stride, a ramp whose ends are both in a slice has not wrapped in between.
        let last = base.wrapping_add(stride.wrapping_mul(S::LANES - 1));
        base.max(last) < len.min(isize::MAX as usize) && stride as i32 as usize == stride
    };
    if whole_ramp_fits {
        return None;
    }
    cold_path();
    let mut lanes = running.bits();
    while lanes != 0 {
        let lane = lanes.trailing_zeros() as usize;
        if base.wrapping_add(stride.wrapping_mul(lane)) >= len {
            return Some(lane);
        }
        lanes &= lanes - 1;
    }
    None
}

/// Indices times a constant.
///
/// # Safety
///
/// The processor has the instruction set.
#[inline(always)]
pub unsafe fn scaled<S: Simd>(indices: V<usize, S>, size: usize) -> V<usize, S> {
    // SAFETY: the caller's promise.
    unsafe {
        match size.is_power_of_two() {
            true => indices.shl(V::splat(size.trailing_zeros() as usize)),
            false => indices.mul(V::splat(size)),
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
    let one = crate::codegen::lanes::scalar::cast::<u8, T>(1);
    // SAFETY: the caller's promise.
    unsafe { V::select(mask, V::splat(one), V::splat(zero())) }
}

/// What a variable holds before it is set.
#[inline(always)]
pub fn zero<T: Lane>() -> T {
    T::zeroed()
}

/// Where a region is to find a private array that an earlier one has left in `kept`.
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
