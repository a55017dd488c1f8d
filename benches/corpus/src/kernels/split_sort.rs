//! Sorts each block's 512 keys by one byte, a bit at a time, as a radix sort does before it scatters.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    const THREADS: usize = 128;

    #[kernel(block = THREADS)]
    pub fn split_sort(sorted: &mut [[u32; 4]], keys: &[[u32; 4]], first_bit: u32) {
        let mut staged = shared::<[u32; 4 * THREADS]>();
        let mut sums = shared::<[[u32; THREADS]; 2]>();
        let t = thread_idx().x;
        let mut mine = keys[global_idx().x];
        for bit in first_bit..first_bit + 8 {
            let mut zeros = 0u32;
            for key in mine {
                zeros += (!key >> bit) & 1;
            }
            sums[0][t] = zeros;
            sync_threads();
            let (mut side, mut gap) = (0, 1);
            while gap < THREADS {
                let mut sum = sums[side][t];
                if t >= gap {
                    sum += sums[side][t - gap];
                }
                side = 1 - side;
                sums[side][t] = sum;
                sync_threads();
                gap *= 2;
            }
            let mut low = sums[side][t] - zeros;
            let mut high = sums[side][THREADS - 1] + 4 * t as u32 - low;
            for key in mine {
                if (key >> bit) & 1 == 0 {
                    staged[low as usize] = key;
                    low += 1;
                } else {
                    staged[high as usize] = key;
                    high += 1;
                }
            }
            sync_threads();
            for k in 0..4 {
                mine[k] = staged[4 * t + k];
            }
        }
        sorted[global_idx().x] = mine;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), 128 * size.pick(1024, 3));
    let keys = random.words(4 * n).as_chunks::<4>().0.to_vec();
    Workload::new(device::split_sort(), Dims::cover(n).block(128), (Out(n), keys, 8))
}
