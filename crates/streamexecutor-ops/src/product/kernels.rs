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
    /// The elements in a tile of a copy.
    pub const TILE: usize = 1024;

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

    /// A thread's share of one factor's tile: at one depth of each step, every 16th row of `a` or
    /// column of `b`. Both are called lines here.
    struct Loader {
        line: usize,
        depth: usize,
        /// The lines from the tile's first to the edge of the matrix.
        lines: usize,
        origin: usize,
        strides: (usize, usize),
    }

    impl Loader {
        /// Neighbouring threads take neighbours in memory. The strides are of lines and of depth.
        fn new(origin: usize, lines: usize, strides: (usize, usize)) -> Self {
            let (fast, slow) = (thread_idx().x % 16, thread_idx().x / 16);
            let (line, depth) = if strides.1 == 1 { (slow, fast) } else { (fast, slow) };
            Self { line, depth, lines, origin, strides }
        }

        /// It does not widen the element, which would wait for it.
        fn fetch<E: Scalar>(&self, x: &[E], i: usize, start: usize, end: usize) -> E {
            let (line, depth) = (self.line + 16 * i, start + self.depth);
            match line < self.lines && depth < end {
                true => x[self.origin + line * self.strides.0 + depth * self.strides.1],
                false => E::ZERO,
            }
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
            let (a_at, b_at) = (layout.a, layout.b);
            let a_own =
                Loader::new(index(a_at, batch, top, 0), rows - top, (a_at.row, a_at.column));
            let b_own =
                Loader::new(index(b_at, batch, 0, left), columns - left, (b_at.column, b_at.row));
            let (mut a_next, mut b_next) = ([[A::ZERO; 4]; Q], [[B::ZERO; 4]; Q]);
            let mut sums = [[[[S::ZERO; 4]; 4]; Q]; Q];
            for depth in (start..end + STEP).step_by(STEP) {
                for i in 0..4 * Q {
                    a_next[i / 4][i % 4] = a_own.fetch(a, i, depth, end);
                    b_next[i / 4][i % 4] = b_own.fetch(b, i, depth, end);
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
                for i in 0..4 * Q {
                    let (q, i) = (i / 4, i % 4);
                    a_tile[q][a_own.depth][a_own.line + 16 * i] = widen(a_next[q][i]);
                    b_tile[q][b_own.depth][b_own.line + 16 * i] = widen(b_next[q][i]);
                }
                sync_threads();
            }
            // The loop below is too long to unroll, and to index `sums` there would take them out of
            // registers.
            let totals = sums;
            for n in 0..Q * Q * 16 {
                let (p, q, i, j) = (n / 16 / Q, n / 16 % Q, n / 4 % 4, n % 4);
                let (row, column) = (top + p * QUADRANT + y + i, left + q * QUADRANT + x + j);
                if row < rows && column < columns {
                    merge(
                        &mut c[index(layout.c, matrix, row, column)],
                        alpha,
                        totals[p][q][i][j],
                        beta,
                    );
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
                let (a_line, b_line) =
                    (index(layout.a, batch, row, 0), index(layout.b, batch, 0, column));
                let pair =
                    |i: usize| (a[a_line + i * layout.a.column], b[b_line + i * layout.b.row]);
                let add = |sum: S, (a, b): (A, B)| widen::<A, S>(a).mul_add(widen(b), sum);
                let (mut i, mut other) = (start + lane, S::ZERO);
                // A test of each depth lets the compiler drop its bounds checks.
                while i < end && i + TEAM < end && i + 2 * TEAM < end && i + 3 * TEAM < end {
                    // All four are on their way before the first is needed.
                    let (p, q, r, s) =
                        (pair(i), pair(i + TEAM), pair(i + 2 * TEAM), pair(i + 3 * TEAM));
                    (sum, other) = (add(add(sum, p), r), add(add(other, q), s));
                    i += 4 * TEAM;
                }
                sum = (i..end).step_by(TEAM).map(pair).fold(sum + other, add);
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
    /// in their own order. A tile has `1 << down_bits` rows.
    #[kernel(no_host, block = THREADS)]
    pub fn transpose<W: Scalar>(
        to: &mut [W],
        from: &[W],
        sizes: Sizes,
        words: usize,
        down_bits: u32,
        to_strides: Strides,
        from_strides: Strides,
    ) {
        let mut tile = shared::<[W; TILE + TILE / WARP]>();
        let across_bits = TILE.ilog2() - down_bits;
        let (height, width) = (1_usize << down_bits, 1_usize << across_bits);
        let (down, across) = (sizes.rows.div_ceil(height), sizes.columns.div_ceil(width));
        for turn in (block_idx().x..sizes.batches * down * across * words).step_by(grid_dim().x) {
            let (batch, top, left) = position(turn / words, down, across);
            let place = |strides: Strides, i: usize| {
                let n = i * THREADS + thread_idx().x;
                let (y, x) = match strides.column {
                    1 => (n >> across_bits, n & (width - 1)),
                    _ => (n & (height - 1), n >> down_bits),
                };
                let (row, column, slot) = (top * height + y, left * width + x, y * width + x);
                let word = index(strides, batch, row, column) * words + turn % words;
                // The padding spreads a column over the banks.
                (row < sizes.rows && column < sizes.columns).then_some((slot + slot / WARP, word))
            };
            for i in 0..TILE / THREADS {
                if let Some((slot, word)) = place(from_strides, i) {
                    tile[slot] = from[word];
                }
            }
            sync_threads();
            for i in 0..TILE / THREADS {
                if let Some((slot, word)) = place(to_strides, i) {
                    to[word] = tile[slot];
                }
            }
            sync_threads();
        }
    }
}
