//! The kernels of products and copies.
//!
//! An element's type is its `Element::Bits`. Grids are flat, and a block takes further work in a
//! loop, so that no size is limited by the grid's.

#[streamexecutor::kernels]
pub mod device {
    use streamexecutor::half::{bf16, f16};
    use streamexecutor::thread::*;

    pub const THREADS: usize = 256;
    /// A block is 16 by 16 threads, each with 4 by 4 sums in each quadrant of a tile.
    pub const QUADRANT: usize = 64;
    /// The depth of a tile.
    const STEP: usize = 16;
    /// The side of a tile of a copy.
    pub const SIDE: usize = 32;

    pub struct Strides {
        pub batch: usize,
        pub row: usize,
        pub column: usize,
    }

    pub struct Sizes {
        pub batches: usize,
        pub rows: usize,
        pub columns: usize,
    }

    /// `c` has a matrix for each slice of each batch.
    pub struct Layout {
        pub sizes: Sizes,
        pub k: usize,
        pub slices: usize,
        pub slice_depth: usize,
        pub a: Strides,
        pub b: Strides,
        pub c: Strides,
    }

    fn index(strides: Strides, batch: usize, row: usize, column: usize) -> usize {
        batch * strides.batch + row * strides.row + column * strides.column
    }

    /// The matrix, row and column of the `i`th element of packed matrices.
    fn position(i: usize, rows: usize, columns: usize) -> (usize, usize, usize) {
        (i / columns / rows, i / columns % rows, i % columns)
    }

    /// The batch of a matrix of `c`, and the start and end of its slice.
    fn slice(layout: Layout, matrix: usize) -> (usize, usize, usize) {
        let start = matrix % layout.slices * layout.slice_depth;
        (matrix / layout.slices, start, layout.k.min(start + layout.slice_depth))
    }

    fn widen<E: Scalar, S: Float>(bits: E) -> S {
        match (size_of::<E>(), E::MIN == E::ZERO) {
            (2, true) => f16::from_bits(bits.cast()).to_f32().cast(),
            (2, false) => bf16::from_bits(bits.cast()).to_f32().cast(),
            _ => bits.cast(),
        }
    }

    fn merge<S: Float>(c: &mut S, alpha: S, sum: S, beta: S) {
        *c = if beta == S::ZERO { alpha * sum } else { alpha * sum + beta * *c };
    }

    /// A thread's part of a tile of one factor, as lines that run along the depth.
    struct Loader {
        /// The index of the tile's first line at a depth of 0.
        origin: usize,
        lines: usize,
        line_stride: usize,
        depth_stride: usize,
    }

    impl Loader {
        /// The line and depth of the thread's `i`th element of a quadrant. Neighbouring threads
        /// take neighbours in memory.
        fn place(&self, i: usize) -> (usize, usize) {
            let at = i * THREADS + thread_idx().x;
            if self.depth_stride == 1 {
                (at / STEP, at % STEP)
            } else {
                (at % QUADRANT, at / QUADRANT)
            }
        }

        fn fetch<E: Scalar, S: Float>(
            &self,
            x: &[E],
            q: usize,
            start: usize,
            end: usize,
        ) -> [S; 4] {
            core::array::from_fn(|i| {
                let (line, depth) = self.place(i);
                let (line, depth) = (q * QUADRANT + line, start + depth);
                if line < self.lines && depth < end {
                    widen(x[self.origin + line * self.line_stride + depth * self.depth_stride])
                } else {
                    S::ZERO
                }
            })
        }
    }

    /// A block computes a tile of `Q` by `Q` quadrants. It fetches the next step's elements into
    /// registers before it multiplies those in shared memory, which hides the wait for them.
    #[kernel(no_host, block = THREADS)]
    pub fn gemm_tiles<S: Float, A: Scalar, B: Scalar, const Q: usize>(
        c: &mut [S],
        a: &[A],
        b: &[B],
        alpha: S,
        beta: S,
        layout: Layout,
    ) {
        // The padding spreads a line's elements over the banks, and keeps fours aligned.
        let mut a_tile = shared::<[[[S; QUADRANT + 4]; STEP]; Q]>();
        let mut b_tile = shared::<[[[S; QUADRANT + 4]; STEP]; Q]>();
        let Sizes { batches, rows, columns } = layout.sizes;
        let (down, across) = (rows.div_ceil(Q * QUADRANT), columns.div_ceil(Q * QUADRANT));
        let (x, y) = (thread_idx().x % 16 * 4, thread_idx().x / 16 * 4);

        for tile in (block_idx().x..batches * down * across).step_by(grid_dim().x) {
            let (matrix, top, left) = position(tile, down, across);
            let (top, left) = (top * Q * QUADRANT, left * Q * QUADRANT);
            let (batch, start, end) = slice(layout, matrix);
            let a_loader = Loader {
                origin: index(layout.a, batch, top, 0),
                lines: rows - top,
                line_stride: layout.a.row,
                depth_stride: layout.a.column,
            };
            let b_loader = Loader {
                origin: index(layout.b, batch, 0, left),
                lines: columns - left,
                line_stride: layout.b.column,
                depth_stride: layout.b.row,
            };
            let (mut a_next, mut b_next) = ([[S::ZERO; 4]; Q], [[S::ZERO; 4]; Q]);
            let mut sums = [[[[S::ZERO; 4]; 4]; Q]; Q];
            for depth in (start..end + STEP).step_by(STEP) {
                for q in 0..Q {
                    a_next[q] = a_loader.fetch(a, q, depth, end);
                    b_next[q] = b_loader.fetch(b, q, depth, end);
                }
                if depth > start {
                    for step in 0..STEP {
                        for p in 0..Q {
                            for q in 0..Q {
                                for i in 0..4 {
                                    for j in 0..4 {
                                        let (a, b) =
                                            (a_tile[p][step][y + i], b_tile[q][step][x + j]);
                                        sums[p][q][i][j] = a.mul_add(b, sums[p][q][i][j]);
                                    }
                                }
                            }
                        }
                    }
                }
                sync_threads();
                for q in 0..Q {
                    for i in 0..4 {
                        let (line, step) = a_loader.place(i);
                        a_tile[q][step][line] = a_next[q][i];
                        let (line, step) = b_loader.place(i);
                        b_tile[q][step][line] = b_next[q][i];
                    }
                }
                sync_threads();
            }
            for p in 0..Q {
                for q in 0..Q {
                    for i in 0..4 {
                        for j in 0..4 {
                            let (row, column) =
                                (top + p * QUADRANT + y + i, left + q * QUADRANT + x + j);
                            if row < rows && column < columns {
                                let c = &mut c[index(layout.c, matrix, row, column)];
                                merge(c, alpha, sums[p][q][i][j], beta);
                            }
                        }
                    }
                }
            }
        }
    }

    /// A team of 1 or `WARP` threads computes each element of `c`. It is for products too thin for
    /// tiles: a warp reads along the depth, and single threads read across it.
    #[kernel(no_host, block = THREADS)]
    pub fn gemm_elements<S: Float, A: Scalar, B: Scalar, const TEAM: usize>(
        c: &mut [S],
        a: &[A],
        b: &[B],
        alpha: S,
        beta: S,
        layout: Layout,
    ) {
        let Sizes { batches, rows, columns } = layout.sizes;
        let (count, teams, lane) =
            (batches * rows * columns, THREADS / TEAM, thread_idx().x % TEAM);
        for first in (block_idx().x * teams..count).step_by(grid_dim().x * teams) {
            let element = first + thread_idx().x / TEAM;
            let (matrix, row, column) = position(element, rows, columns);
            let (batch, start, end) = slice(layout, matrix);
            let mut sum = S::ZERO;
            if element < count {
                for i in (start + lane..end).step_by(TEAM) {
                    let a: S = widen(a[index(layout.a, batch, row, i)]);
                    sum = a.mul_add(widen(b[index(layout.b, batch, i, column)]), sum);
                }
            }
            if TEAM > 1 {
                sum = warp_sum(sum);
            }
            if element < count && lane == 0 {
                merge(&mut c[index(layout.c, matrix, row, column)], alpha, sum, beta);
            }
        }
    }

    /// `sums` has the same number of packed matrices, perhaps none, for each matrix of `c`.
    #[kernel(no_host, block = THREADS)]
    pub fn gemm_finish<S: Float, C: Scalar>(
        c: &mut [C],
        sums: &[S],
        alpha: S,
        beta: S,
        sizes: Sizes,
        strides: Strides,
    ) {
        let Sizes { batches, rows, columns } = sizes;
        let count = batches * rows * columns;
        let slices = sums.len() / count;
        for element in (global_idx().x..count).step_by(grid_dim().x * THREADS) {
            let (batch, row, column) = position(element, rows, columns);
            let mut sum = S::ZERO;
            for matrix in batch * slices..(batch + 1) * slices {
                sum += sums[(matrix * rows + row) * columns + column];
            }
            let c = &mut c[index(strides, batch, row, column)];
            let mut value = if beta == S::ZERO { S::ZERO } else { widen(*c) };
            merge(&mut value, alpha, sum, beta);
            *c = match (size_of::<C>(), C::MIN == C::ZERO) {
                (2, true) => f16::from_f32(value.cast()).to_bits().cast(),
                (2, false) => bf16::from_f32(value.cast()).to_bits().cast(),
                _ => value.cast(),
            };
        }
    }

    /// Copies elements of some `words` each, through a tile, so that both sides are read and written
    /// in their own order.
    #[kernel(no_host, block = THREADS)]
    pub fn transpose<W: Scalar>(
        to: &mut [W],
        from: &[W],
        sizes: Sizes,
        words: usize,
        to_strides: Strides,
        from_strides: Strides,
    ) {
        let mut tile = shared::<[[W; SIDE + 1]; SIDE]>();
        let (down, across) = (sizes.rows.div_ceil(SIDE), sizes.columns.div_ceil(SIDE));
        for turn in (block_idx().x..sizes.batches * down * across * words).step_by(grid_dim().x) {
            let (batch, top, left) = position(turn / words, down, across);
            let place = |strides: Strides, i: usize| {
                let (fast, slow) = (thread_idx().x % SIDE, (i * THREADS + thread_idx().x) / SIDE);
                let (y, x) = if strides.column == 1 { (slow, fast) } else { (fast, slow) };
                let (row, column) = (top * SIDE + y, left * SIDE + x);
                let word = index(strides, batch, row, column) * words + turn % words;
                (row < sizes.rows && column < sizes.columns).then_some((y, x, word))
            };
            for i in 0..SIDE * SIDE / THREADS {
                if let Some((y, x, word)) = place(from_strides, i) {
                    tile[y][x] = from[word];
                }
            }
            sync_threads();
            for i in 0..SIDE * SIDE / THREADS {
                if let Some((y, x, word)) = place(to_strides, i) {
                    to[word] = tile[y][x];
                }
            }
            sync_threads();
        }
    }
}
