//! A sparse matrix times a vector, with a warp for each row.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 128)]
    pub fn warp_spmv(y: &mut [f32], starts: &[u32], columns: &[u32], a: &[f32], x: &[f32], n: u32) {
        let row = global_idx().x / WARP;
        if row >= n as usize {
            return;
        }
        let mut sum = 0.0f32;
        for e in (starts[row] as usize + lane_idx()..starts[row + 1] as usize).step_by(WARP) {
            sum += a[e] * x[columns[e] as usize];
        }
        let sum = warp_sum(sum);
        if lane_idx() == 0 {
            y[row] = sum;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(50_000, 300));
    let pattern = random.sparse(n, 64.0);
    let (a, x) = (random.bells(pattern.columns.len()), random.bells(n));
    let inputs = (Out(n), pattern.starts, pattern.columns, a, x, n as u32);
    Workload::new(device::warp_spmv(), Dims::cover(32 * n).block(128), inputs)
}
