//! Layer normalisation of each row, by a block that strides over it.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 128)]
    pub fn layer_norm(out: &mut [f32], x: &[f32], gain: &[f32], bias: &[f32], columns: u32) {
        let (t, columns) = (thread_idx().x, columns as usize);
        let row = block_idx().x * columns;
        let mut sum = 0.0f32;
        for j in (t..columns).step_by(block_dim().x) {
            sum += x[row + j];
        }
        let mean = block_sum(sum) / columns as f32;
        let mut squares = 0.0f32;
        for j in (t..columns).step_by(block_dim().x) {
            let gap = x[row + j] - mean;
            squares += gap * gap;
        }
        let scale = 1.0 / (block_sum(squares) / columns as f32 + 1e-5).sqrt();
        for j in (t..columns).step_by(block_dim().x) {
            out[row + j] = (x[row + j] - mean) * scale * gain[j] + bias[j];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (rows, columns)) = (Random::new(1), size.pick((8192, 768), (4, 200)));
    let x = random.bells(rows * columns);
    let (gain, bias) = (random.floats(columns, 0.5..1.5), random.floats(columns, -0.1..0.1));
    let inputs = (Out(rows * columns), x, gain, bias, columns as u32);
    Workload::new(device::layer_norm(), Dims::grid(rows).block(128), inputs)
}
