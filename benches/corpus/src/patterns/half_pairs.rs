//! Arithmetic on eight `f16`s for each thread. The twin does two at a time.

use corpus::prelude::*;
use streamexecutor::half::f16;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn half_pairs(out: &mut [f16], a: &[f16], b: &[f16], groups: u32) {
        let i = global_idx().x;
        if i < groups as usize {
            for k in 8 * i..8 * i + 8 {
                out[k] = a[k] * b[k] + a[k];
            }
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(2 << 20, 300));
    let mut halves = || random.many(8 * n, |random| f16::from_f32(random.bell()));
    Workload::new(
        device::half_pairs(),
        Dims::cover(n).block(256),
        (Out(8 * n), halves(), halves(), n as u32),
    )
}
