//! A sum of damped waves at each point, with `fast_math`.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(fast_math)]
    pub fn fast_waves(out: &mut [f32], sources: &[f32], n: u32, count: u32) {
        let i = global_idx().x;
        if i < n as usize {
            let (x, mut sum) = (i as f32 / n as f32, 0.0f32);
            for s in 0..count as usize {
                let offset = x - sources[s];
                let distance = (offset * offset + 0.1).sqrt();
                sum += (distance * 2.0).sin() / (1.0 + distance);
            }
            out[i] = sum;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(1 << 17, 300));
    let inputs = (Out(n), random.floats(64, 0.0..1.0), n as u32, 64u32);
    Workload::new(device::fast_waves(), Dims::cover(n).block(256), inputs).approximate()
}
