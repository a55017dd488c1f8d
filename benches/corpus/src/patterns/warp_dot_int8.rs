//! An 8-bit matrix times a vector, with a warp for each row. The twin uses `dp4a`.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 128)]
    pub fn warp_dot_int8(y: &mut [i32], weights: &[i8], x: &[i8], columns: u32) {
        let (row, columns) = (global_idx().x / WARP, columns as usize);
        let mut sum = 0;
        for j in (4 * lane_idx()..columns).step_by(4 * WARP) {
            for k in 0..4 {
                sum += weights[row * columns + j + k] as i32 * x[j + k] as i32;
            }
        }
        let sum = warp_sum(sum);
        if lane_idx() == 0 {
            y[row] = sum;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (rows, columns)) = (Random::new(1), size.pick((4096, 4096), (8, 256)));
    let mut bytes = |len| random.many(len, |random| (30.0 * random.bell()) as i8);
    let inputs = (Out(rows), bytes(rows * columns), bytes(columns), columns as u32);
    Workload::new(device::warp_dot_int8(), Dims::grid(rows / 4).block(128), inputs)
}
