//! The loops of a product that fit it to the caches.

use std::cell::RefCell;

use streamexecutor::bytemuck::cast_slice_mut;

use super::block::{Block, Scale, Shared, Target, pieces};
use super::factor::Factor;
use super::pack::Panels;
use super::share::Shares;
use super::tiles::{Geometry, TILE_ROWS, Tiles};
use super::unit::Unit;
use super::vector::Sum;
use crate::cache;
use crate::matrix::Shape;
use crate::product::slices::Slices;

/// A packed block of `b`, which should stay in the second cache.
const B_BYTES: usize = 256 << 10;
/// A packed block of `a`, which shares that cache.
const A_BYTES: usize = 96 << 10;
/// The depth of a block, unless `b` is narrow. More passes over `c` less often, and less leaves the
/// first cache to the rows of `a`.
const DEPTH: usize = 256;
/// The most of a vector that is worked on at once, which should stay in the first cache.
const LINE_BYTES: usize = 16 << 10;

#[derive(Clone, Copy)]
pub struct Operand<'a, S> {
    pub data: &'a dyn Factor<S>,
    pub shape: Shape,
}

/// A product with no size of 0. `c` has a matrix for each slice of each batch.
#[derive(Clone, Copy)]
pub struct Problem<'a, S> {
    pub a: Operand<'a, S>,
    pub b: Operand<'a, S>,
    pub c: Shape,
    pub scale: Scale<S>,
    pub slices: Slices,
}

impl<S: Sum> Problem<'_, S> {
    /// Calls `for_each` with a number of tasks, and the function that does one of them.
    pub fn run(
        self,
        unit: impl Unit,
        c: &mut [S],
        workers: usize,
        for_each: impl FnOnce(usize, &(dyn Fn(usize) + Sync)),
    ) {
        let mut geometry = Geometry::default();
        unit.run::<S>(&mut geometry);
        let transposed = self.transposed();
        let is_better = transposed.cost(geometry) < self.cost(geometry);
        let problem = if is_better { transposed } else { self };

        let Self { a, b, c: shape, scale, slices } = problem;
        let sizes = [shape.rows, shape.columns, slices.depth];
        let shares = Shares::new(workers, shape.batches, sizes, [TILE_ROWS, geometry.tile_columns]);
        let (c, plan) = (Shared::new(c), Plan::new(&problem, geometry));
        for_each(shares.len(), &|task| {
            let [matrices, rows, columns] = shares.task(task);
            with_scratch(|a_room, b_room| {
                for matrix in matrices {
                    let (batch, depth) = slices.locate(matrix, a.shape.columns);
                    let a = (a.data, Block::of(&a.shape, batch).part(rows.clone(), depth.clone()));
                    let b = (b.data, Block::of(&b.shape, batch).part(depth, columns.clone()));
                    let block = Block::of(&shape, matrix).part(rows.clone(), columns.clone());
                    // SAFETY: each task runs once, no two have a position in common, and a
                    // destination has a different element for each position.
                    let c = unsafe { c.claim(block) };
                    let part = Part { a, b, c, scale, a_room, b_room };
                    if shape.rows == 1 { part.by_line() } else { part.by_tiles(unit, &plan) }
                }
            });
        });
    }

    /// The same product, as `cᵀ = bᵀ aᵀ`.
    fn transposed(self) -> Self {
        let a = Operand { shape: self.b.shape.transposed(), ..self.b };
        let b = Operand { shape: self.a.shape.transposed(), ..self.a };
        Self { a, b, c: self.c.transposed(), ..self }
    }

    fn reads_a_in_place(&self) -> bool {
        self.a.shape.column_stride == 1 && self.a.data.as_sums().is_some()
    }

    /// Roughly the cycles for each step of the depth.
    fn cost(&self, geometry: Geometry) -> f32 {
        let (m, n) = (self.c.rows, self.c.columns);
        if m == 1 || n == 1 {
            return if m == 1 { 0.0 } else { f32::INFINITY };
        }
        let packing = |shape: Shape| if shape.column_stride == 1 { 0.3 } else { 0.5 };
        let a = if self.reads_a_in_place() { 0.0 } else { packing(self.a.shape) };
        let c = if self.c.column_stride == 1 { 0.0 } else { 2.0 };
        let vectors = (n.div_ceil(geometry.lanes) as f32).max(1.4);
        m.next_multiple_of(2) as f32 * (vectors / 2.0 + a * n.div_ceil(DEPTH) as f32)
            + n as f32
                * (packing(self.b.shape) + c * m as f32 / self.slices.depth.min(DEPTH) as f32)
    }
}

/// The sizes of the blocks. They follow from the whole product, so that every task sums alike.
struct Plan {
    depth: usize,
    columns: usize,
    /// The rows of `a` to pack at once, if it must be packed.
    rows: Option<usize>,
    geometry: Geometry,
}

impl Plan {
    fn new<S: Sum>(problem: &Problem<'_, S>, geometry: Geometry) -> Self {
        let (room, k) = (B_BYTES / size_of::<S>(), problem.slices.depth);
        let in_place = problem.reads_a_in_place();
        // Beside a narrow `b`, it is reading `a` that takes the time, and long rows read faster.
        let width = problem.c.columns.next_multiple_of(geometry.tile_columns);
        let most = (room / width).clamp(DEPTH, if in_place { 16 * DEPTH } else { DEPTH });
        let depth = k.div_ceil(k.div_ceil(most));
        let columns = room / depth.max(DEPTH / 4) / geometry.tile_columns * geometry.tile_columns;
        let rows = A_BYTES / size_of::<S>() / DEPTH;
        Self { depth, columns, rows: (!in_place).then_some(rows), geometry }
    }
}

/// What one task does of one matrix.
struct Part<'a, S> {
    a: (&'a dyn Factor<S>, Block),
    b: (&'a dyn Factor<S>, Block),
    c: Target<'a, S>,
    scale: Scale<S>,
    a_room: &'a mut [S],
    b_room: &'a mut [S],
}

impl<S: Sum> Part<'_, S> {
    fn by_tiles(self, unit: impl Unit, plan: &Plan) {
        let Self { a: (a, a_block), b: (b, b_block), mut c, scale, a_room, b_room } = self;
        let Geometry { lanes, tile_columns } = plan.geometry;
        // Strides that are powers of two would crowd a few sets of the cache.
        let padding = cache::LINE / size_of::<S>();
        for columns in pieces(b_block.columns, plan.columns) {
            let width = tile_columns.min(columns.len().next_multiple_of(lanes));
            for depth in pieces(b_block.rows, plan.depth) {
                let panel_stride = depth.len() * width + padding;
                let panels = Panels { width, row_stride: width, panel_stride };
                b.pack(b_block.part(depth.clone(), columns.clone()), b_room, panels);
                for rows in pieces(a_block.rows, plan.rows.unwrap_or(a_block.rows)) {
                    let block = a_block.part(rows.clone(), depth.clone());
                    let (a, a_block) = match a.as_sums() {
                        Some(sums) if plan.rows.is_none() => (sums, block),
                        _ => pack_rows(a, block, a_room),
                    };
                    let (c, scale) = (c.part(rows, columns.clone()), scale.at(&depth));
                    unit.run(Tiles { a, a_block, b: b_room, panels, c, scale });
                }
            }
        }
    }

    /// For an `a` of one row.
    fn by_line(self) {
        let Self { a: (a, a_block), b: (b, b_block), mut c, scale, a_room, b_room } = self;
        let step = LINE_BYTES / size_of::<S>();
        for columns in pieces(b_block.columns, step) {
            let (sums, mut c) = (&mut b_room[..columns.len()], c.part(0..1, columns.clone()));
            let (first, stride) = (c.first(), c.block().column_stride);
            for depth in pieces(b_block.rows, step) {
                let block = a_block.part(0..1, depth.clone());
                let (x, block) = match a.as_sums() {
                    Some(sums) if block.column_stride == 1 => (sums, block),
                    _ => pack_rows(a, block, a_room),
                };
                let x = &x[block.start..][..depth.len()];
                b.times_line(x, b_block.part(depth.clone(), columns.clone()), sums);
                let scale = scale.at(&depth);
                for (column, &sum) in sums.iter().enumerate() {
                    // SAFETY: it is in the target's one row.
                    scale.merge(sum, unsafe { &mut *first.add(column * stride) });
                }
            }
        }
    }
}

/// Copies a block so that its rows are contiguous.
fn pack_rows<'a, S: Sum>(from: &dyn Factor<S>, block: Block, to: &'a mut [S]) -> (&'a [S], Block) {
    let line = cache::LINE / size_of::<S>();
    // An odd number of lines spreads the rows over all sets of the cache.
    let width = (block.columns.div_ceil(line) | 1) * line;
    from.pack(block, to, Panels { width, row_stride: width, panel_stride: 0 });
    (to, Block { start: 0, row_stride: width, column_stride: 1, ..block })
}

/// Lends this worker's room for packed blocks of `a` and of `b`.
fn with_scratch<S: Sum>(work: impl FnOnce(&mut [S], &mut [S])) {
    // The eighth covers the padding.
    const A_WORDS: usize = (A_BYTES + A_BYTES / 8) / 8;
    const WORDS: usize = A_WORDS + (B_BYTES + B_BYTES / 8) / 8;
    thread_local!(static SCRATCH: RefCell<Vec<u64>> = RefCell::new(vec![0; WORDS]));
    SCRATCH.with_borrow_mut(|words| {
        let skipped = words.as_ptr().addr().wrapping_neg() % cache::LINE / 8;
        let (a, b) = words[skipped..].split_at_mut(A_WORDS);
        work(cast_slice_mut(a), cast_slice_mut(b));
    });
}
