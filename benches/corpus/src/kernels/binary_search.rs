//! The lower bound of each query in a sorted array.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 256)]
    pub fn binary_search(found: &mut [u32], sorted: &[u32], queries: &[u32], len: u32, n: u32) {
        let i = global_idx().x;
        if i >= n as usize {
            return;
        }
        let query = queries[i];
        let (mut low, mut high) = (0, len as usize);
        while low < high {
            let middle = low + (high - low) / 2;
            if sorted[middle] < query {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        found[i] = low as u32;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (len, n)) = (Random::new(1), size.pick((200_000, 500_000), (1000, 500)));
    let mut sorted = random.words(len);
    sorted.sort_unstable();
    let inputs = (Out(n), sorted, random.words(n), len as u32, n as u32);
    Workload::new(device::binary_search(), Dims::cover(n).block(256), inputs)
        .ispc(include_str!("binary_search.ispc"), n)
}
