//! Sorts each run of 128 keys and values: a thread counts the 64-bit keys that go before its own.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const RUN: usize = 128;

    #[kernel(block = RUN)]
    pub fn rank_sort(out_keys: &mut [u64], out_values: &mut [u32], keys: &[u64], values: &[u32]) {
        let mut run = shared::<[u64; RUN]>();
        let (t, base) = (thread_idx().x, block_idx().x * RUN);
        let key = keys[base + t];
        run[t] = key;
        sync_threads();
        let mut rank = 0;
        for (j, &other) in run.iter().enumerate() {
            if other < key || (other == key && j < t) {
                rank += 1;
            }
        }
        out_keys[base + rank] = key;
        out_values[base + rank] = values[base + t];
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(3000, 3) * device::RUN);
    let keys =
        random.many(n, |random| (u64::from(random.below(16)) << 32) | u64::from(random.below(500)));
    let inputs = (Out(n), Out(n), keys, random.words(n));
    Workload::new(device::rank_sort(), Dims::cover(n).block(device::RUN), inputs)
}
