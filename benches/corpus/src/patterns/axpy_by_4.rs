//! Four neighbouring elements for each thread. The twin moves them as one vector.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn axpy_by_4(y: &mut [f32], x: &[f32], a: f32, quads: u32) {
        let i = global_idx().x;
        if i < quads as usize {
            for k in 0..4 {
                y[4 * i + k] = a.mul_add(x[4 * i + k], y[4 * i + k]);
            }
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(4 << 20, 300));
    let inputs = (random.bells(4 * n), random.bells(4 * n), 0.75f32, n as u32);
    Workload::new(device::axpy_by_4(), Dims::cover(n).block(256), inputs)
}
