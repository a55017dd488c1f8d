//! Which accesses come before which.
//!
//! One does if the same thread makes both, if a barrier of their block or their warp lies between
//! them, or if [fences](super::fences) pass it on.

use super::fences::{Fences, Time, View};
use crate::kernel::{MAX_BLOCK_THREADS, WARP};

pub struct Order {
    pub now: Time,
    /// The low bits of a time, which the blocks' numbers leave free. No run gets to the 2^32nd block.
    step_bits: u32,
    /// When the block last met, and when each of its warps did.
    pub barrier: Time,
    warps: [Time; MAX_BLOCK_THREADS / WARP],
    /// If the kernel has one.
    pub fences: Option<Fences>,
}

impl Order {
    pub fn new(blocks: usize, fences: Option<Fences>) -> Self {
        let step_bits = (blocks as u64 | 1).leading_zeros().max(32);
        Self { now: 0, step_bits, barrier: 0, warps: [0; _], fences }
    }

    pub fn start_block(&mut self, block: usize) {
        self.now = (block as u64) << self.step_bits;
        self.barrier = self.now;
        self.fences.iter_mut().for_each(Fences::start_block);
    }

    pub fn block_of(&self, time: Time) -> usize {
        (time >> self.step_bits) as usize
    }

    pub fn pass_barrier(&mut self) {
        self.now += 1;
        self.barrier = self.now;
        self.fences.iter_mut().for_each(|fences| fences.share(0..MAX_BLOCK_THREADS));
    }

    pub fn sync_warp(&mut self, warp: usize) {
        self.now += 1;
        self.warps[warp] = self.now;
        self.fences.iter_mut().for_each(|fences| fences.share(warp * WARP..(warp + 1) * WARP));
    }

    pub fn fence(&mut self, threads: &[usize]) {
        self.now += 1;
        let block = self.block_of(self.now);
        let fences = self.fences.as_mut().expect("the kernel has a fence");
        for &thread in threads {
            let times = [self.barrier, self.warps[thread / WARP], self.now];
            fences.pass(View { block, thread, times });
        }
    }

    /// Whether an earlier access comes before what `thread` does now.
    #[inline]
    pub fn precedes(&mut self, time: Time, by: usize, thread: usize) -> bool {
        let block = self.block_of(time);
        let is_near = block == self.block_of(self.now)
            && (time < self.barrier
                || by == thread
                || by / WARP == thread / WARP && time < self.warps[by / WARP]);
        is_near
            || self
                .fences
                .as_mut()
                .is_some_and(|fences| fences.have_passed_on(block, by, time, thread))
    }
}
