//! Elements picked by indices in memory.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn gather(out: &mut [f32], x: &[f32], indices: &[u32], n: u32) {
        let i = global_idx().x;
        if i < n as usize {
            out[i] = x[indices[i] as usize];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(4 << 20, 300));
    let inputs = (Out(n), random.bells(n), random.many(n, |random| random.below(n)), n as u32);
    Workload::new(device::gather(), Dims::cover(n).block(256), inputs)
}
