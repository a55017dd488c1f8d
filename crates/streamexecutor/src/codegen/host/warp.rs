//! The gangs of a warp.
//!
//! A gang starts at a multiple of its size along x, as in any kernel. Where a warp starts inside one,
//! each of the two warps runs it with its own lanes, and keeps a state of its own for it.

use std::marker::PhantomData;

use streamexecutor_ir::WARP;

use super::generated::{Generated, Shape, is_whole};
use crate::codegen::lanes::{M, Simd};

/// The warps in a block.
#[inline(always)]
pub fn warps([x, y, z]: [usize; 3]) -> usize {
    (x * y * z).div_ceil(WARP)
}

/// One warp of a block.
#[derive(Clone, Copy, Debug)]
pub struct Warp<S> {
    /// Its place in the block.
    pub number: usize,
    /// The threads in it.
    pub lanes: usize,
    /// The gang of its first thread.
    pub first: Gang,
    block: [usize; 3],
    is_whole: bool,
    simd: PhantomData<S>,
}

/// A gang, as part of a warp.
#[derive(Clone, Copy, Debug)]
pub struct Gang {
    /// The position of its first thread, which may be of an earlier warp.
    pub thread: [usize; 3],
    /// That thread's lane, wrapping.
    pub lane: usize,
    /// The first lane of the warp that it has.
    pub start: usize,
    /// The rows of the block before its own.
    pub row: usize,
    /// The number of its state.
    pub slot: usize,
}

impl<S: Simd> Warp<S> {
    /// The warp of this number. One that `is_alone` has the first states.
    #[inline(always)]
    pub fn new<K: Generated + ?Sized, B: Shape>(
        number: usize,
        block: [usize; 3],
        is_alone: bool,
    ) -> Self {
        let ([width, height, depth], first) = (block, number * WARP);
        let (threads, is_whole) = (width * height * depth, is_whole::<K, S, B>());
        let lanes = if threads.is_multiple_of(WARP) { WARP } else { WARP.min(threads - first) };
        let (row, x) =
            if height * depth == 1 { (0, first) } else { (first / width, first % width) };
        let (y, z) = if depth == 1 { (row, 0) } else { (row % height, row / height) };
        let skipped = if is_whole { 0 } else { x % S::LANES };
        let slot = match (is_alone, is_whole) {
            (true, _) => 0,
            (false, true) => first / S::LANES,
            (false, false) => row * width.div_ceil(S::LANES) + x / S::LANES + number,
        };
        let first =
            Gang { thread: [x - skipped, y, z], lane: skipped.wrapping_neg(), start: 0, row, slot };
        Self { number, lanes, first, block, is_whole, simd: PhantomData }
    }

    /// The next gang. It is past the warp's end once it starts at [`lanes`](Self::lanes) or later.
    #[inline(always)]
    pub fn after(&self, Gang { thread: [x, y, z], lane, row, slot, .. }: Gang) -> Gang {
        let [width, height, depth] = self.block;
        let len = if self.is_whole { S::LANES } else { S::LANES.min(width - x) };
        let stays =
            width.is_multiple_of(WARP) || height * depth == 1 && self.is_whole || x + len < width;
        let (thread, row) = match stays {
            true => ([x + len, y, z], row),
            false if depth == 1 || y + 1 < height => ([0, y + 1, z], row + 1),
            false => ([0, 0, z + 1], row + 1),
        };
        let lane = lane.wrapping_add(len);
        Gang { thread, lane, start: lane, row, slot: slot + 1 }
    }

    /// The threads of a gang that are this warp's.
    ///
    /// # Safety
    ///
    /// The processor has the instruction set.
    #[inline(always)]
    pub unsafe fn mask(&self, gang: &Gang) -> M<S> {
        // SAFETY: the caller's promise.
        unsafe {
            if self.is_whole {
                return M::splat(true);
            }
            let end = self.lanes.wrapping_sub(gang.lane).min(self.block[0] - gang.thread[0]);
            M::first_n(end).and_not(M::first_n(gang.start.wrapping_sub(gang.lane)))
        }
    }
}
