//! The innermost loops of a product, which keep a tile of sums in registers.

use streamexecutor::Float;

use super::block::{Block, Scale, Target};
use super::pack::Panels;
use super::vector::{MOST_LANES, Routine, Sum, Vector};
use crate::cache::prefetch;

/// The rows of a tile. With two vectors in each they fill 16 registers, and with four, 32.
pub const TILE_ROWS: usize = 6;
const MOST_VECTORS: usize = 4;

/// The sizes that follow from a choice of vector.
#[derive(Clone, Copy, Default)]
pub struct Geometry {
    pub lanes: usize,
    pub tile_columns: usize,
}

impl<S> Routine<S> for &mut Geometry {
    #[inline(always)]
    unsafe fn run<V: Vector<Sum = S>>(self) {
        let vectors = if V::HAS_32 { MOST_VECTORS } else { 2 };
        *self = Geometry { lanes: V::LANES, tile_columns: vectors * V::LANES };
    }
}

/// Multiplies a block whose rows are contiguous by a packed one.
///
/// A few rows of `a` stay in the first cache while all of `b` passes by from the second.
pub struct Tiles<'a, S> {
    pub a: &'a [S],
    pub a_block: Block,
    pub b: &'a [S],
    /// As wide as a tile, unless there is only one.
    pub panels: Panels,
    pub c: Target<'a, S>,
    pub scale: Scale<S>,
}

impl<S: Sum> Routine<S> for Tiles<'_, S> {
    #[inline(always)]
    unsafe fn run<V: Vector<Sum = S>>(self) {
        // SAFETY: the caller's contract.
        unsafe {
            if const { V::HAS_32 } { self.all::<V, MOST_VECTORS>() } else { self.all::<V, 2>() }
        }
    }
}

impl<S: Sum> Tiles<'_, S> {
    /// # Safety
    ///
    /// The processor has the instructions of `V`.
    #[inline(always)]
    unsafe fn all<V: Vector<Sum = S>, const VECTORS: usize>(mut self) {
        let Self { a_block, panels, scale, .. } = self;
        let (c_block, depth, full) = (self.c.block(), a_block.columns, VECTORS * V::LANES);
        let Block { rows, columns, row_stride, column_stride, .. } = c_block;
        let (a, b, c) = (a_block.first(self.a), self.b.as_ptr(), self.c.first());
        assert!(a_block.rows == rows && a_block.column_stride == 1);
        assert!(
            panels.width == full.min(columns.next_multiple_of(V::LANES)) || panels.width == full
        );
        assert!((columns - 1) / full * panels.panel_stride + depth * panels.width <= self.b.len());

        let mut row = 0;
        while row < rows {
            let (height, mut column) = (TILE_ROWS.min(rows - row), 0);
            // Rows beyond the edge repeat the last, and their sums are dropped.
            let mut lines = [a; TILE_ROWS];
            for (i, line) in lines.iter_mut().enumerate() {
                *line = a.wrapping_add((row + i.min(height - 1)) * a_block.row_stride);
            }
            while column < columns {
                let is_full = columns - column > full - V::LANES;
                let width = (columns - column).min(if is_full { full } else { V::LANES });
                let tile = Tile {
                    lines,
                    b: b.wrapping_add(column / full * panels.panel_stride + column % full),
                    depth,
                    c: c.wrapping_add(row * row_stride + column * column_stride),
                    block: Block { start: 0, rows: height, columns: width, ..c_block },
                    scale,
                };
                let mut spilt = std::mem::MaybeUninit::<Spilt<S>>::uninit();
                let spilt = spilt.as_mut_ptr().cast::<S>();
                // SAFETY: the three operands were checked above, and the caller vouches for `V`.
                unsafe {
                    let is_done = match (is_full, height) {
                        (false, _) => tile.sum::<V, TILE_ROWS, 1>(panels.width, spilt),
                        (true, ..=2) => tile.sum::<V, 2, VECTORS>(full, spilt),
                        (true, ..=4) => tile.sum::<V, 4, VECTORS>(full, spilt),
                        (true, _) => tile.sum::<V, TILE_ROWS, VECTORS>(full, spilt),
                    };
                    if !is_done {
                        merge_spilt(spilt, tile.c, tile.block, scale);
                    }
                }
                column += width;
            }
            row += height;
        }
    }
}

/// The sums of a tile that cannot be stored as whole vectors.
type Spilt<S> = [[S; SPILT_ROW]; TILE_ROWS];
const SPILT_ROW: usize = MOST_VECTORS * MOST_LANES;

struct Tile<S> {
    lines: [*const S; TILE_ROWS],
    b: *const S,
    depth: usize,
    c: *mut S,
    block: Block,
    scale: Scale<S>,
}

impl<S: Sum> Tile<S> {
    /// Returns whether the sums are in `c`. If not, they are in `spilt`.
    ///
    /// # Safety
    ///
    /// Each line has `depth` elements, `b` has as many rows of `VECTORS` vectors, `c` has its block,
    /// `spilt` is a [`Spilt`], and the processor has the instructions of `V`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "iterators here are slow to compile")]
    unsafe fn sum<V: Vector<Sum = S>, const ROWS: usize, const VECTORS: usize>(
        &self,
        b_stride: usize,
        spilt: *mut S,
    ) -> bool {
        let Self { lines, mut b, depth, c, block, scale } = *self;
        // SAFETY: the caller's contract.
        unsafe {
            for row in 0..ROWS {
                prefetch::<true>(c.wrapping_add(row * block.row_stride).cast());
                prefetch::<true>(
                    c.wrapping_add(row * block.row_stride + VECTORS * V::LANES - 1).cast(),
                );
            }
            let mut sums = [[V::splat(S::ZERO); VECTORS]; ROWS];
            for i in 0..depth {
                for row in 0..ROWS {
                    let a = V::splat(*lines[row].add(i));
                    for v in 0..VECTORS {
                        sums[row][v] = a.mul_add(V::load(b.add(v * V::LANES)), sums[row][v]);
                    }
                }
                b = b.wrapping_add(b_stride);
            }

            let is_whole = block.column_stride == 1 && block.columns == VECTORS * V::LANES;
            // Spilling with a factor of 1 lets one piece of code store both ways.
            let (to, stride, Scale { alpha, beta }) = match is_whole {
                true => (c, block.row_stride, scale),
                false => (spilt, SPILT_ROW, Scale { alpha: S::ONE, beta: S::ZERO }),
            };
            for row in 0..ROWS {
                if row < block.rows {
                    for v in 0..VECTORS {
                        let to = to.add(row * stride + v * V::LANES);
                        let mut value = V::splat(alpha).mul(sums[row][v]);
                        if beta != S::ZERO {
                            value = value.add(V::splat(beta).mul(V::load(to)));
                        }
                        value.store(to);
                    }
                }
            }
            is_whole
        }
    }
}

/// # Safety
///
/// `c` has the block, and `spilt` is a [`Spilt`] with a sum for each of its elements.
#[inline(never)]
unsafe fn merge_spilt<S: Float>(spilt: *const S, c: *mut S, block: Block, scale: Scale<S>) {
    for row in 0..block.rows {
        for column in 0..block.columns {
            // SAFETY: the caller's contract.
            unsafe {
                let c = &mut *c.add(block.index(row, column));
                scale.merge(*spilt.add(row * SPILT_ROW + column), c);
            }
        }
    }
}
