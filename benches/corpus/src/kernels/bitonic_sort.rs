//! Sorts each run of 512 keys by a bitonic network in shared memory.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 256)]
    pub fn bitonic_sort(keys: &mut [u32]) {
        let mut tile = shared::<[u32; 512]>();
        let (t, base) = (thread_idx().x, block_idx().x * 512);
        tile[t] = keys[base + t];
        tile[t + 256] = keys[base + t + 256];
        let mut run = 2;
        while run <= 512 {
            let ascending = t & (run / 2) == 0;
            let mut gap = run / 2;
            while gap > 0 {
                sync_threads();
                let i = 2 * t - (t & (gap - 1));
                let (a, b) = (tile[i], tile[i + gap]);
                if (a > b) == ascending {
                    tile[i] = b;
                    tile[i + gap] = a;
                }
                gap /= 2;
            }
            run *= 2;
        }
        sync_threads();
        keys[base + t] = tile[t];
        keys[base + t + 256] = tile[t + 256];
    }
}

pub fn workload(size: Size) -> Workload {
    let blocks = size.pick(1024, 2);
    let keys = Random::new(1).words(blocks * 512);
    Workload::new(device::bitonic_sort(), Dims::grid(blocks).block(256), (keys,))
}
