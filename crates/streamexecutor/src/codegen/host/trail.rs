//! Prefetching for accesses whose addresses jump by the same amount in each iteration.

use crate::codegen::lanes::{Area, prefetch};

/// How many iterations ahead. Further hides more latency, but a stride that is a power of two puts
/// them all in one set of the cache.
const DISTANCE: usize = 6;

/// How far ahead later blocks are taken to be, where the loop leaves its slice too soon.
const BEYOND: usize = 2048;

/// Where a block's first gang last was, and how far ahead of an access to ask for memory.
pub struct Trail {
    address: usize,
    lead: usize,
}

impl Trail {
    /// For the start of a launch's blocks.
    pub const NEW: Self = Self { address: 0, lead: BEYOND };

    /// Notes where the first gang is in this iteration.
    #[inline(always)]
    pub fn follow(&mut self, at: *const u8, area: Area) {
        let lead = at.addr().wrapping_sub(self.address).wrapping_mul(DISTANCE);
        let is_inside = at.addr().wrapping_add(lead).wrapping_sub(area.start.addr()) < area.bytes;
        *self = Self { address: at.addr(), lead: if is_inside { lead } else { BEYOND } };
    }

    /// Asks for what the gang that is at this address will touch in a later iteration.
    #[inline(always)]
    pub fn prefetch(&self, at: *const u8) {
        prefetch(at.wrapping_add(self.lead));
    }
}
