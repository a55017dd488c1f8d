//! The corpus's `softmax`, with a warp for each row in place of a block.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 256)]
    pub fn warp_softmax(out: &mut [f32], x: &[f32], columns: u32) {
        let (lane, columns) = (lane_idx(), columns as usize);
        let row = global_idx().x / WARP * columns;
        let mut top = f32::NEG_INFINITY;
        for j in (lane..columns).step_by(WARP) {
            top = top.max(x[row + j]);
        }
        let top = warp_max(top);
        let mut sum = 0.0f32;
        for j in (lane..columns).step_by(WARP) {
            let e = (x[row + j] - top).exp();
            out[row + j] = e;
            sum += e;
        }
        let scale = 1.0 / warp_sum(sum);
        for j in (lane..columns).step_by(WARP) {
            out[row + j] *= scale;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (rows, columns) = size.pick((4096, 1000), (8, 300));
    let x = Random::new(1).many(rows * columns, |random| 3.0 * random.bell());
    let inputs = (Out(rows * columns), x, columns as u32);
    Workload::new(device::warp_softmax(), Dims::grid(rows / 8).block(256), inputs).approximate()
}
