//! A pass of merge sort. A block loads two sorted runs; each thread finds where its diagonal
//! crosses the merge path, and merges a few keys from there.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const THREADS: usize = 128;
    const EACH: usize = 8;
    pub const RUN: usize = THREADS * EACH / 2;

    /// How many of the first `diagonal` merged keys come from `a`.
    fn crossing<T: Scalar>(a: &[T], b: &[T], diagonal: usize) -> usize {
        let mut low = diagonal.saturating_sub(b.len());
        let mut high = diagonal.min(a.len());
        while low < high {
            let middle = (low + high) / 2;
            if a[middle] <= b[diagonal - 1 - middle] {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }

    #[kernel(block = THREADS)]
    pub fn merge_path<T: Scalar>(merged: &mut [T], keys: &[T]) {
        let mut tile = shared::<[T; 2 * RUN]>();
        let (t, base) = (thread_idx().x, block_idx().x * 2 * RUN);
        for k in (t..2 * RUN).step_by(THREADS) {
            tile[k] = keys[base + k];
        }
        sync_threads();
        let (a, b) = tile.split_at(RUN);
        let diagonal = t * EACH;
        let mut i = crossing(a, b, diagonal);
        let mut j = diagonal - i;
        let mut mine = [T::ZERO; EACH];
        for key in &mut mine {
            if j == RUN || (i < RUN && a[i] <= b[j]) {
                *key = a[i];
                i += 1;
            } else {
                *key = b[j];
                j += 1;
            }
        }
        sync_threads();
        tile[diagonal..diagonal + EACH].copy_from_slice(&mine);
        sync_threads();
        for k in (t..2 * RUN).step_by(THREADS) {
            merged[base + k] = tile[k];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, blocks) = (Random::new(1), size.pick(3000, 2));
    let mut keys = random.words(blocks * 2 * device::RUN);
    keys.chunks_mut(device::RUN).for_each(<[u32]>::sort_unstable);
    let dims = Dims::grid(blocks).block(device::THREADS);
    Workload::new(device::merge_path::<u32>(), dims, (Out(keys.len()), keys))
}
