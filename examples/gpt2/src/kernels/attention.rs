//! Attention of tokens to those before them.
//!
//! Each head has two row-major matrices. In `keys` a position is a column, and in `values` it is a
//! row, so that neighbouring threads read neighbouring elements in both products.

#[streamexecutor::kernels]
pub mod device {
    use streamexecutor::{SharedMemory, thread::*};

    /// The width of a block of `attend`.
    const COLUMNS: usize = 16;
    /// Its height: each row of threads takes a share of the positions.
    const SHARES: usize = 16;
    /// Each warp of it is two rows of threads.
    const WARPS: usize = COLUMNS * SHARES / WARP;

    /// The sizes of a key/value cache.
    pub struct CacheShape {
        pub heads: usize,
        /// The length of one head's key or value.
        pub width: usize,
        /// The positions that there is room for.
        pub room: usize,
    }

    /// Stores the key and value of each row of `qkv`. The grid is `width` by tokens by heads.
    #[kernel(block = (16, 16))]
    pub fn remember(
        keys: &mut [f32],
        values: &mut [f32],
        qkv: &[f32],
        start: &u32,
        tokens: usize,
        shape: CacheShape,
    ) {
        let CacheShape { heads, width, room } = shape;
        let (i, row, head) = (global_idx().x, global_idx().y, global_idx().z);
        if i < width && row < tokens {
            let (position, query) = (*start as usize + row, (3 * row * heads + head) * width + i);
            keys[(head * width + i) * room + position] = qkv[query + heads * width];
            values[(head * room + position) * width + i] = qkv[query + 2 * heads * width];
        }
    }

    /// `softmax(query * keys / sqrt(width)) * values` for one token, with one block for each head.
    ///
    /// The products' sizes grow with the position, which a graph can have only a kernel read.
    #[kernel(block = (COLUMNS, SHARES))]
    pub fn attend(
        out: &mut [f32],
        query: &[f32],
        keys: &[f32],
        values: &[f32],
        position: &u32,
        shape: CacheShape,
        mut weights: SharedMemory<f32>,
    ) {
        let CacheShape { width, room, .. } = shape;
        let (x, y, head) = (thread_idx().x, thread_idx().y, block_idx().x);
        let seen = *position as usize + 1;

        let mut greatest = f32::NEG_INFINITY;
        for position in (y * COLUMNS + x..seen).step_by(COLUMNS * SHARES) {
            let mut dot = 0.0;
            for i in head * width..(head + 1) * width {
                dot += query[i] * keys[i * room + position];
            }
            let score = dot / (width as f32).sqrt();
            weights[position] = score;
            greatest = greatest.max(score);
        }
        let greatest = block_max(greatest);

        let mut total = 0.0;
        for position in (y * COLUMNS + x..seen).step_by(COLUMNS * SHARES) {
            let weight = (weights[position] - greatest).exp();
            weights[position] = weight;
            total += weight;
        }
        let total = block_sum(total);

        let mut partial = shared::<[[f32; COLUMNS]; WARPS]>();
        let share = seen.div_ceil(SHARES);
        for first in (0..width).step_by(COLUMNS) {
            let (i, mut sum) = (first + x, 0.0);
            if i < width {
                for position in y * share..seen.min((y + 1) * share) {
                    sum += weights[position] * values[(head * room + position) * width + i];
                }
            }
            sum += warp_shuffle_xor(sum, COLUMNS);
            if lane_idx() < COLUMNS {
                partial[warp_idx()][x] = sum;
            }
            sync_threads();
            if y == 0 && i < width {
                for other in 1..WARPS {
                    sum += partial[other][x];
                }
                out[head * width + i] = sum / total;
            }
            sync_threads();
        }
    }

    /// Turns scores into weights, with none for later positions. Each head has a row of `len` scores
    /// for each of the last few positions. The grid is those positions by heads.
    #[kernel(block = WARP)]
    pub fn causal_softmax(scores: &mut [f32], len: usize) {
        let (first, tokens) = (lane_idx(), grid_dim().x);
        let row = (block_idx().y * tokens + block_idx().x) * len;
        let seen = len - tokens + block_idx().x + 1;
        let mut greatest = f32::NEG_INFINITY;
        for i in (first..seen).step_by(WARP) {
            greatest = greatest.max(scores[row + i]);
        }
        let (greatest, mut total) = (warp_max(greatest), 0.0);
        for i in (first..seen).step_by(WARP) {
            let weight = (scores[row + i] - greatest).exp();
            scores[row + i] = weight;
            total += weight;
        }
        let factor = 1.0 / warp_sum(total);
        for i in (first..len).step_by(WARP) {
            scores[row + i] = if i < seen { scores[row + i] * factor } else { 0.0 };
        }
    }
}
