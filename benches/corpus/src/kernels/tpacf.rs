//! Counts pairs of galaxies by the angle between them, with each block's bins in shared memory.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const BINS: usize = 20;
    pub const THREADS: usize = 128;

    /// `edges` holds the cosines of the bins' bounds, from the narrowest angle to the widest.
    #[kernel(block = THREADS)]
    pub fn tpacf(
        counts: &mut [u32],
        seen: &[[f32; 3]],
        others: &[[f32; 3]],
        edges: &[f32],
        n: u32,
    ) {
        let mut tile = shared::<[[f32; 3]; THREADS]>();
        let mut bins = shared::<[u32; BINS]>();
        let t = thread_idx().x;
        if t < BINS {
            bins[t] = 0;
        }
        let [x, y, z] = seen[global_idx().x];
        for start in (0..n as usize).step_by(THREADS) {
            tile[t] = others[start + t];
            sync_threads();
            for j in 0..THREADS {
                let cosine = x * tile[j][0] + y * tile[j][1] + z * tile[j][2];
                if cosine < edges[BINS] {
                    continue;
                }
                let (mut low, mut high) = (0, BINS);
                while high > low + 1 {
                    let middle = (low + high) / 2;
                    if cosine >= edges[middle] {
                        high = middle;
                    } else {
                        low = middle;
                    }
                }
                atomic_add(&mut bins[low], 1);
            }
            sync_threads();
        }
        if t < BINS {
            counts[block_idx().x * BINS + t] = bins[t];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (blocks, tiles)) = (Random::new(1), size.pick((24, 6), (2, 2)));
    let direction = |random: &mut Random| {
        let v = [random.bell(), random.bell(), 1.0 + random.bell().abs()];
        let length = v.iter().map(|c| c * c).sum::<f32>().sqrt();
        v.map(|c| c / length)
    };
    let n = tiles * device::THREADS;
    let (seen, others) =
        (random.many(blocks * device::THREADS, direction), random.many(n, direction));
    let edge = |bin: usize| (0.6 * 10f32.powf(bin as f32 / 10.0)).to_radians().cos();
    let edges: Vec<f32> = (0..=device::BINS).map(edge).collect();
    let inputs = (Out(blocks * device::BINS), seen, others, edges, n as u32);
    Workload::new(device::tpacf(), Dims::grid(blocks).block(device::THREADS), inputs)
}
