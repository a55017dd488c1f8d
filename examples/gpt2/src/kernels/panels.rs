//! The layout of every matrix, and the product that goes with it.
//!
//! Decoding multiplies one vector by each matrix, so its speed is the speed at which the matrices
//! arrive from memory. A matrix is therefore cut into panels of 16 columns, each stored row by row,
//! and a block reads one panel: neighbouring threads read neighbouring elements, which suits a GPU,
//! and the block as a whole reads one unbroken range, which suits a CPU.

#[streamexecutor::kernels]
pub mod device {
    use streamexecutor::thread::*;

    /// The columns in a panel, and the width of a block that works on panels.
    pub const PANEL: usize = 16;
    /// The height of such a block: each row of threads takes a share of the panel's rows.
    pub const SHARES: usize = 16;

    /// Each warp of it is two rows of threads.
    const WARPS: usize = PANEL * SHARES / WARP;

    /// Where an element is, in a matrix of `rows` rows.
    pub fn packed_index(row: usize, column: usize, rows: usize) -> usize {
        (column / PANEL * rows + row) * PANEL + column % PANEL
    }

    /// The product of `vector[..rows]` with column `x` of the panel that begins at `matrix[start]`.
    ///
    /// The whole block calls this, and the threads with `y == 0` get the result.
    pub fn panel_product<W: FloatStorage>(
        vector: &[f32],
        matrix: &[W],
        start: usize,
        rows: usize,
    ) -> f32 {
        let mut partial = shared::<[[f32; PANEL]; WARPS]>();
        let (x, y) = (thread_idx().x, thread_idx().y);
        let share = rows.div_ceil(SHARES);
        let mut sum = 0.0;
        for row in y * share..rows.min((y + 1) * share) {
            sum += vector[row] * matrix[start + row * PANEL + x].to_f32();
        }
        sum += warp_shuffle_xor(sum, PANEL);
        if lane_idx() < PANEL {
            partial[warp_idx()][x] = sum;
        }
        sync_threads();
        if y == 0 {
            for other in 1..WARPS {
                sum += partial[other][x];
            }
        }
        // The next call writes `partial` again.
        sync_threads();
        sum
    }
}
