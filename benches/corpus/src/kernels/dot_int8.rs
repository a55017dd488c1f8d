//! An 8-bit matrix times an 8-bit vector. A block strides over each row, which has a scale.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 64)]
    pub fn dot_int8(y: &mut [f32], weights: &[i8], scales: &[f32], x: &[i8], columns: u32) {
        let (row, t, columns) = (block_idx().x, thread_idx().x, columns as usize);
        let mut sum = 0i32;
        for j in (t..columns).step_by(64) {
            sum += weights[row * columns + j] as i32 * x[j] as i32;
        }
        let sum = block_sum(sum as f32);
        if t == 0 {
            y[row] = sum * scales[row];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (rows, columns)) = (Random::new(1), size.pick((4096, 4096), (8, 256)));
    let mut bytes = |len| random.many(len, |random| (30.0 * random.bell()) as i8);
    let (weights, x) = (bytes(rows * columns), bytes(columns));
    let inputs = (Out(rows), weights, random.floats(rows, 1e-4..2e-4), x, columns as u32);
    Workload::new(device::dot_int8(), Dims::grid(rows).block(64), inputs)
        .ispc(include_str!("dot_int8.ispc"), rows)
}
