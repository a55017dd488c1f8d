//! Sorts many short lists, each by insertion into a thread's own array.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const LONGEST: usize = 32;

    #[kernel]
    pub fn segment_sort(out: &mut [u32], keys: &[u32], starts: &[u32], n: u32) {
        let segment = global_idx().x;
        if segment < n as usize {
            let (begin, end) = (starts[segment] as usize, starts[segment + 1] as usize);
            let mut sorted = [0u32; LONGEST];
            for (i, &key) in keys[begin..end].iter().enumerate() {
                let mut hole = i;
                while hole > 0 && sorted[hole - 1] > key {
                    sorted[hole] = sorted[hole - 1];
                    hole -= 1;
                }
                sorted[hole] = key;
            }
            out[begin..end].copy_from_slice(&sorted[..end - begin]);
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(50_000, 150));
    let mut starts = vec![0];
    for i in 0..n {
        starts.push(starts[i] + 4 + random.below(device::LONGEST - 3));
    }
    let len = starts[n] as usize;
    let inputs = (Out(len), random.words(len), starts, n as u32);
    Workload::new(device::segment_sort(), Dims::cover(n).block(64), inputs)
}
