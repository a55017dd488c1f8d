//! A matrix times a vector, with a thread for each row.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn matvec_rows(y: &mut [f32], a: &[f32], x: &[f32], rows: u32, columns: u32) {
        let (row, columns) = (global_idx().x, columns as usize);
        if row < rows as usize {
            let mut sum = 0.0f32;
            for j in 0..columns {
                sum += a[row * columns + j] * x[j];
            }
            y[row] = sum;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, rows, columns) = (Random::new(1), size.pick(100_000, 200), 96);
    let (a, x) = (random.bells(rows * columns), random.bells(columns));
    let inputs = (Out(rows), a, x, rows as u32, columns as u32);
    Workload::new(device::matvec_rows(), Dims::cover(rows).block(128), inputs)
}
