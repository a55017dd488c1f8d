//! An inclusive Hillis-Steele scan of each block's elements, in shared memory.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    const THREADS: usize = 256;

    #[kernel(block = THREADS)]
    pub fn scan(out: &mut [u32], totals: &mut [u32], x: &[u32], n: u32) {
        let mut tile = shared::<[u32; THREADS]>();
        let (t, i) = (thread_idx().x, global_idx().x);
        tile[t] = if i < n as usize { x[i] } else { 0 };
        sync_threads();
        let mut gap = 1;
        while gap < THREADS {
            let before = if t >= gap { tile[t - gap] } else { 0 };
            sync_threads();
            tile[t] += before;
            sync_threads();
            gap *= 2;
        }
        if i < n as usize {
            out[i] = tile[t];
        }
        if t == THREADS - 1 {
            totals[block_idx().x] = tile[t];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let n = size.pick(3_000_000, 1000);
    let x = Random::new(1).many(n, |random| random.below(100));
    let inputs = (Out(n), Out(n.div_ceil(256)), x, n as u32);
    Workload::new(device::scan(), Dims::cover(n).block(256), inputs)
}
