//! Cutting a product along its depth, so that one with few outputs still fills a device.
//!
//! The cuts follow from the shapes alone, so the sums do not depend on the number of cores.

use std::ops::Range;

/// Equal ranges of the depth, each with sums of its own.
#[derive(Clone, Copy)]
pub struct Slices {
    pub count: usize,
    /// That of each but the last.
    pub depth: usize,
}

impl Slices {
    /// At most `wanted` slices of `k`, which is not 0, and none much shallower than `least`.
    pub fn new(k: usize, wanted: usize, least: usize) -> Self {
        let depth = match wanted.min(k / least) {
            0 | 1 => k,
            // Whole vectors and tiles.
            count => k.div_ceil(count).next_multiple_of(32),
        };
        Self { count: k.div_ceil(depth), depth }
    }

    /// The batch and the range of the depth that a matrix of sums is for.
    #[inline]
    pub fn locate(self, matrix: usize, k: usize) -> (usize, Range<usize>) {
        if self.count == 1 {
            return (matrix, 0..k);
        }
        let start = matrix % self.count * self.depth;
        (matrix / self.count, start..k.min(start + self.depth))
    }
}
