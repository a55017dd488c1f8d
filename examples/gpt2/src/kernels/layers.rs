//! The layers that keep nothing from one token to the next. Each token has a row, which is `y`.

#[streamexecutor::kernels]
pub mod device {
    use streamexecutor::thread::*;

    /// A token's row of one matrix plus its position's row of another.
    ///
    /// The tokens and the first one's position are in memory, so that a graph reads them afresh.
    #[kernel(block = 128)]
    pub fn embed<W: FloatStorage>(
        out: &mut [f32],
        tokens: &[u32],
        start: &u32,
        words: &[W],
        places: &[W],
        width: usize,
    ) {
        let (i, row) = (global_idx().x, global_idx().y);
        if i < width {
            let word = words[tokens[row] as usize * width + i];
            let place = places[(*start as usize + row) * width + i];
            out[row * width + i] = word.to_f32() + place.to_f32();
        }
    }

    /// A warp for each row.
    #[kernel(block = WARP)]
    pub fn layer_norm(out: &mut [f32], input: &[f32], scale: &[f32], bias: &[f32], epsilon: f32) {
        let (first, len) = (lane_idx(), scale.len());
        let row = block_idx().x * len;
        let mut sum = 0.0;
        for i in (first..len).step_by(WARP) {
            sum += input[row + i];
        }
        let mean = warp_sum(sum) / len as f32;
        let mut squares = 0.0;
        for i in (first..len).step_by(WARP) {
            squares += (input[row + i] - mean) * (input[row + i] - mean);
        }
        let factor = 1.0 / (warp_sum(squares) / len as f32 + epsilon).sqrt();
        for i in (first..len).step_by(WARP) {
            out[row + i] = (input[row + i] - mean) * factor * scale[i] + bias[i];
        }
    }

    /// `x = gelu(x + bias)`, in the tanh form, which transformers calls `gelu_new`.
    #[kernel(block = 256)]
    pub fn gelu_biased(x: &mut [f32], bias: &[f32]) {
        const SQRT_2_OVER_PI: f32 = 0.797_884_6;
        let (i, row) = (global_idx().x, global_idx().y * bias.len());
        if i < bias.len() {
            let v = x[row + i] + bias[i];
            // (1 + tanh(u)) / 2 is 1 / (1 + exp(-2u)).
            x[row + i] = v / (1.0 + (-2.0 * SQRT_2_OVER_PI * (v + 0.044_715 * v * v * v)).exp());
        }
    }

    /// `x += bias`.
    #[kernel(block = 256)]
    pub fn add_bias(x: &mut [f32], bias: &[f32]) {
        let (i, row) = (global_idx().x, global_idx().y * bias.len());
        if i < bias.len() {
            x[row + i] += bias[i];
        }
    }
}
