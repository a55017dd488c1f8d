//! The first step of a radix sort's pass: each block counts its keys' digits in shared memory.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const KEYS_PER_BLOCK: usize = 256 * 16;

    #[kernel(block = 256)]
    pub fn radix_count(counts: &mut [u32], keys: &[u32], shift: u32, n: u32) {
        let mut bins = shared::<[u32; 256]>();
        let t = thread_idx().x;
        bins[t] = 0;
        sync_threads();
        for j in 0..16 {
            let i = block_idx().x * KEYS_PER_BLOCK + j * 256 + t;
            if i < n as usize {
                atomic_add(&mut bins[((keys[i] >> shift) & 255) as usize], 1);
            }
        }
        sync_threads();
        counts[t * grid_dim().x + block_idx().x] = bins[t];
    }
}

pub fn workload(size: Size) -> Workload {
    let n: usize = size.pick(6_000_000, 5000);
    let blocks = n.div_ceil(device::KEYS_PER_BLOCK);
    let inputs = (Out(256 * blocks), Random::new(1).words(n), 8, n as u32);
    Workload::new(device::radix_count(), Dims::grid(blocks).block(256), inputs)
}
