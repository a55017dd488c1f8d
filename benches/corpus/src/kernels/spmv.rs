//! A sparse matrix in compressed rows times a vector, with a thread for each row.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 128)]
    pub fn spmv(y: &mut [f32], starts: &[u32], columns: &[u32], a: &[f32], x: &[f32], n: u32) {
        let row = global_idx().x;
        if row < n as usize {
            let mut sum = 0.0f32;
            for e in starts[row] as usize..starts[row + 1] as usize {
                sum += a[e] * x[columns[e] as usize];
            }
            y[row] = sum;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(200_000, 300));
    let pattern = random.sparse(n, 16.0);
    let (a, x) = (random.bells(pattern.columns.len()), random.bells(n));
    let inputs = (Out(n), pattern.starts, pattern.columns, a, x, n as u32);
    Workload::new(device::spmv(), Dims::cover(n).block(128), inputs)
        .ispc(include_str!("spmv.ispc"), n)
}
