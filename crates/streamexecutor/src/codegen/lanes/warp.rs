//! One number for each lane of a warp, which is how its gangs exchange them.

use streamexecutor_ir::WARP;

use super::backend::{Simd, is_basic};
use super::lane::bits;
use super::{Lane, M, V};

/// What a warp's lanes have offered. Those of absent lanes are zero.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Lanes<T>(pub(super) [T; WARP]);

impl<T: Lane> Lanes<T> {
    /// All zero.
    #[inline(always)]
    #[allow(clippy::new_without_default, reason = "generated code calls no trait's method")]
    pub fn new() -> Self {
        Self([T::zeroed(); WARP])
    }

    /// Sets those of a gang that starts at lane `first`, wrapping.
    ///
    /// # Safety
    ///
    /// The mask is not empty, and has only lanes of the warp.
    #[inline(always)]
    pub unsafe fn put<S: Simd>(&mut self, first: usize, values: V<T, S>, mask: M<S>) {
        // SAFETY: the caller's contract, and no other lane is touched.
        unsafe { values.store::<false>(self.0.as_mut_ptr().wrapping_add(first).cast(), mask) }
    }

    /// Those of such a gang.
    ///
    /// # Safety
    ///
    /// As for [`Self::put`].
    #[inline(always)]
    pub unsafe fn own<S: Simd>(&self, first: usize, mask: M<S>) -> V<T, S> {
        // SAFETY: as there.
        unsafe { V::load::<false>(self.0.as_ptr().wrapping_add(first).cast(), mask) }
    }

    /// That of one lane, modulo their number.
    #[inline(always)]
    pub fn one(&self, lane: u32) -> T {
        self.0[lane as usize % WARP]
    }

    /// Those of any lanes, modulo their number.
    #[inline(always)]
    pub fn pick<S: Simd>(&self, lanes: V<u32, S>) -> V<T, S> {
        if const { is_basic::<S>() || bits::<T>() == 64 } {
            return V::from_fn(lanes, |lane| self.one(lanes.get(lane)));
        }
        let mut picked = V::<u32, S>::zero(lanes);
        for first in (0..WARP).step_by(2 * S::LANES) {
            let [low, high] = [first, first + S::LANES];
            // SAFETY: both are whole vectors of the array, and `lanes` exists.
            let (low, high) = unsafe {
                (
                    V::<T, S>::load_whole::<false>(self.0[low..].as_ptr().cast()),
                    V::<T, S>::load_whole::<false>(self.0[high..].as_ptr().cast()),
                )
            };
            let is_here =
                lanes.and(lanes.constant(WARP as u32 - 1)).ge(lanes.constant(first as u32));
            picked = V::select(is_here, S::permute(low.retype(), high.retype(), lanes), picked);
        }
        picked.retype()
    }
}

impl Lanes<u32> {
    /// A bit for each lane that is not zero.
    ///
    /// # Safety
    ///
    /// The processor has the instruction set.
    #[inline(always)]
    pub unsafe fn ballot<S: Simd>(self, _lanes: usize) -> u32 {
        let mut bits = 0;
        for first in (0..WARP).step_by(S::LANES) {
            // SAFETY: it is a whole vector of the array, and the caller vouches for the processor.
            let votes =
                unsafe { V::<u32, S>::load_whole::<false>(self.0[first..].as_ptr().cast()) };
            bits |= votes.ne(V::zero(votes)).bits() << first;
        }
        bits
    }
}
