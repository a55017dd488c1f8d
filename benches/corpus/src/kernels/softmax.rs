//! The softmax of each row, by a block that strides over it.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 256)]
    pub fn softmax(out: &mut [f32], x: &[f32], columns: u32) {
        let (t, columns) = (thread_idx().x, columns as usize);
        let row = block_idx().x * columns;
        let mut top = f32::MIN;
        for j in (t..columns).step_by(256) {
            top = top.max(x[row + j]);
        }
        let top = block_max(top);
        let mut sum = 0.0f32;
        for j in (t..columns).step_by(256) {
            let e = (x[row + j] - top).exp();
            out[row + j] = e;
            sum += e;
        }
        let scale = 1.0 / block_sum(sum);
        for j in (t..columns).step_by(256) {
            out[row + j] *= scale;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (rows, columns) = size.pick((4096, 1000), (4, 300));
    let x = Random::new(1).many(rows * columns, |random| 3.0 * random.bell());
    let inputs = (Out(rows * columns), x, columns as u32);
    Workload::new(device::softmax(), Dims::grid(rows).block(256), inputs)
        .ispc(include_str!("softmax.ispc"), rows)
        .approximate()
}
