//! The shape of a launch.

use crate::DeviceInfo;
use crate::Result;
use crate::backend::KernelLimits;
use crate::codegen::USUAL_BLOCKS;
use crate::error::error;

/// The grid of a launch, and optionally its block.
///
/// Without [`block`](Self::block), the block is the kernel's own if it fixes one. Otherwise it is
/// 256, 16×16 or 8×8×4 threads, by the number of dimensions, shrunk to what the device allows.
///
/// ```
/// use streamexecutor::Dims;
///
/// let one_thread_per_pixel = Dims::cover((1920, 1080)).block((32, 8));
/// let one_block_per_row = Dims::grid(1080);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias("GridDimensions", "BlockDimensions", "ThreadDim", "BlockDim", "dim3", "NDRange"))]
pub struct Dims {
    extent: [usize; 3],
    rank: usize,
    counts_threads: bool,
    block: Option<[usize; 3]>,
}

/// A size along x, or along x and y, or along all three: a `usize`, or a tuple of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the size of a grid or a block",
    label = "expected a `usize`, or a tuple of two or three"
)]
pub trait Extent: sealed::Extent {}

mod sealed {
    pub trait Extent {
        const RANK: usize;

        fn xyz(self) -> [usize; 3];
    }
}

macro_rules! extents {
    ($($extent:ty: $rank:literal, $pattern:pat => $xyz:expr;)*) => {$(
        impl Extent for $extent {}

        impl sealed::Extent for $extent {
            const RANK: usize = $rank;

            #[inline]
            fn xyz(self) -> [usize; 3] {
                let $pattern = self;
                $xyz
            }
        }
    )*};
}

extents! {
    usize: 1, x => [x, 1, 1];
    (usize, usize): 2, (x, y) => [x, y, 1];
    (usize, usize, usize): 3, (x, y, z) => [x, y, z];
}

impl Dims {
    /// Enough blocks for this many threads. The last may run past the end, so the kernel checks.
    #[inline]
    pub fn cover<E: Extent>(threads: E) -> Self {
        Self { counts_threads: true, ..Self::grid(threads) }
    }

    /// Exactly this many blocks.
    #[inline]
    pub fn grid<E: Extent>(blocks: E) -> Self {
        Self { extent: blocks.xyz(), rank: E::RANK, counts_threads: false, block: None }
    }

    /// Sets the threads of each block.
    #[inline]
    #[must_use]
    pub fn block(self, threads: impl Extent) -> Self {
        Self { block: Some(sealed::Extent::xyz(threads)), ..self }
    }

    /// The blocks of the grid and the threads of a block, if [`block`](Self::block) has given one with any.
    pub fn grid_and_block(self) -> Option<([usize; 3], [usize; 3])> {
        self.block.filter(|block| !block.contains(&0)).map(|block| (self.blocks(block), block))
    }

    #[inline]
    fn blocks(self, block: [usize; 3]) -> [usize; 3] {
        let along = |axis: usize| match (self.counts_threads, block[axis]) {
            (false, _) | (true, 1) => self.extent[axis],
            (true, threads) => self.extent[axis].div_ceil(threads),
        };
        [along(0), along(1), along(2)]
    }

    /// The grid and the block for a kernel on a device. The grid may be empty.
    #[inline]
    pub(crate) fn resolve(
        self,
        kernel: &KernelLimits,
        device: &DeviceInfo,
    ) -> Result<([usize; 3], [usize; 3])> {
        let block = match (self.block, kernel.block) {
            (Some(asked), Some(fixed)) if asked != fixed => {
                return Err(error!(
                    InvalidArgument,
                    "the block is {asked:?}, but the kernel fixes it at {fixed:?}; leave `block` out"
                ));
            }
            (Some(block), _) | (None, Some(block)) => block,
            (None, None) => default_block(self.rank, kernel, device),
        };
        let threads = product(block).filter(|count| (1..=kernel.max_block_threads).contains(count));
        let Some(threads) = threads.filter(|_| fits(block, device.max_block)) else {
            return Err(error!(
                InvalidArgument,
                "the block is {block:?}, but must have 1 to {} threads and be at most {:?}",
                kernel.max_block_threads,
                device.max_block
            ));
        };
        let grid = self.blocks(block);
        if grid.contains(&0) {
            return Ok(([0; 3], block));
        }
        if product(grid).and_then(|blocks| blocks.checked_mul(threads)).is_none() {
            return Err(error!(
                InvalidArgument,
                "the thread count of a grid of {grid:?} blocks of {block:?} overflows 64 bits"
            ));
        }
        let max_grid = kernel.max_grid.unwrap_or(device.max_grid);
        if !fits(grid, max_grid) {
            return Err(error!(
                InvalidArgument,
                "the grid is {grid:?} blocks, over this kernel's limit of {max_grid:?}; use \
                 larger blocks or several launches"
            ));
        }
        Ok((grid, block))
    }
}

#[inline]
fn default_block(rank: usize, kernel: &KernelLimits, device: &DeviceInfo) -> [usize; 3] {
    let usual = USUAL_BLOCKS[rank - 1];
    let mut block: [usize; 3] = std::array::from_fn(|i| usual[i].min(device.max_block[i]));
    while block.iter().product::<usize>() > kernel.max_block_threads {
        // Of equal sides this halves the last, which keeps rows of adjacent threads long.
        *block.iter_mut().max().expect("a block has three sides") /= 2;
    }
    block
}

#[inline]
fn product([x, y, z]: [usize; 3]) -> Option<usize> {
    x.checked_mul(y)?.checked_mul(z)
}

#[inline]
fn fits(extent: [usize; 3], limit: [usize; 3]) -> bool {
    (0..3).all(|axis| extent[axis] <= limit[axis])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DeviceKind;

    #[test]
    fn the_default_block_shrinks_to_the_limits() {
        let mut device = DeviceInfo::new("small", DeviceKind::Other);
        device.max_block = [1024, 1024, 2];
        let resolve = |dims: Dims, threads| dims.resolve(&KernelLimits::new(threads, 0), &device);
        assert_eq!(resolve(Dims::cover(1000), 100).unwrap(), ([16, 1, 1], [64, 1, 1]));
        assert_eq!(resolve(Dims::cover((17, 9)), 128).unwrap(), ([2, 2, 1], [16, 8, 1]));
        assert_eq!(resolve(Dims::grid((3, 4, 5)), 1024).unwrap(), ([3, 4, 5], [8, 8, 2]));
    }
}
