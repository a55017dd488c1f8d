//! The layers that keep nothing from one token to the next.

#[streamexecutor::kernels(import(crate::kernels::panels::device))]
pub mod device {
    use streamexecutor::thread::*;

    /// The block of `argmax`.
    const THREADS: usize = 256;

    /// What changes between replays of a graph, which is why kernels read it from memory.
    pub struct Cursor {
        pub token: u32,
        pub position: u32,
    }

    /// The token's column of one packed matrix plus the position's column of another.
    #[kernel]
    pub fn embed<W: FloatStorage>(out: &mut [f32], cursor: &[Cursor], tokens: &[W], places: &[W]) {
        let i = global_idx().x;
        if i < out.len() {
            let token = tokens[packed_index(i, cursor[0].token as usize, out.len())];
            let place = places[packed_index(i, cursor[0].position as usize, out.len())];
            out[i] = token.to_f32() + place.to_f32();
        }
    }

    /// `input * matrix + bias`, with one block for each panel.
    #[kernel(block = (PANEL, SHARES))]
    pub fn linear<W: FloatStorage>(out: &mut [f32], input: &[f32], matrix: &[W], bias: &[f32]) {
        let start = block_idx().x * input.len() * PANEL;
        let sum = panel_product(input, matrix, start, input.len());
        let column = global_idx().x;
        if thread_idx().y == 0 && column < out.len() {
            out[column] = sum + bias[column];
        }
    }

    /// Runs as one warp.
    #[kernel(block = WARP)]
    pub fn layer_norm(out: &mut [f32], input: &[f32], scale: &[f32], bias: &[f32], epsilon: f32) {
        let (first, len) = (lane_idx(), input.len());
        let mut sum = 0.0;
        for i in (first..len).step_by(WARP) {
            sum += input[i];
        }
        let mean = warp_sum(sum) / len as f32;
        let mut squares = 0.0;
        for i in (first..len).step_by(WARP) {
            squares += (input[i] - mean) * (input[i] - mean);
        }
        let deviation = (warp_sum(squares) / len as f32 + epsilon).sqrt();
        for i in (first..len).step_by(WARP) {
            out[i] = (input[i] - mean) / deviation * scale[i] + bias[i];
        }
    }

    /// The tanh form, which transformers calls `gelu_new`.
    #[kernel]
    pub fn gelu(out: &mut [f32], input: &[f32]) {
        const SQRT_2_OVER_PI: f32 = 0.797_884_6;
        let i = global_idx().x;
        if i < out.len() {
            let x = input[i];
            out[i] = 0.5 * x * (1.0 + (SQRT_2_OVER_PI * (x + 0.044_715 * x * x * x)).tanh());
        }
    }

    #[kernel]
    pub fn add(out: &mut [f32], a: &[f32], b: &[f32]) {
        let i = global_idx().x;
        if i < out.len() {
            out[i] = a[i] + b[i];
        }
    }

    /// The first index of the greatest value, or `u32::MAX` if all are NaN. Runs as one block.
    #[kernel(block = THREADS)]
    pub fn argmax(out: &mut [u32], values: &[f32]) {
        let (mut best, mut index) = (f32::NEG_INFINITY, u32::MAX);
        for i in (thread_idx().x..values.len()).step_by(THREADS) {
            if values[i] > best {
                best = values[i];
                index = i as u32;
            }
        }
        let (mut bests, mut indices) =
            (shared::<[f32; THREADS / WARP]>(), shared::<[u32; THREADS / WARP]>());
        let (best, index) = best_of_warp(best, index);
        if lane_idx() == 0 {
            (bests[warp_idx()], indices[warp_idx()]) = (best, index);
        }
        sync_threads();
        if warp_idx() == 0 {
            let warp = lane_idx() % bests.len();
            let (_, first) = best_of_warp(bests[warp], indices[warp]);
            if lane_idx() == 0 {
                out[0] = first;
            }
        }
    }

    /// The greatest value of any lane, and the least index that goes with it.
    fn best_of_warp(value: f32, index: u32) -> (f32, u32) {
        let greatest = warp_max(value);
        (greatest, warp_min(if value == greatest { index } else { u32::MAX }))
    }
}
