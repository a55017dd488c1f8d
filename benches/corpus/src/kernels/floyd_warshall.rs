//! The last phase of a round of blocked Floyd-Warshall: every tile tries the paths through the
//! pivot tile's vertices, and notes the vertex that helped.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    const TILE: usize = 16;

    #[kernel(block = (TILE, TILE))]
    pub fn floyd_warshall(next: &mut [i32], via: &mut [i32], distance: &[i32], n: u32, round: u32) {
        let mut to_pivot = shared::<[[i32; TILE]; TILE]>();
        let mut from_pivot = shared::<[[i32; TILE]; TILE]>();
        let (n, pivot) = (n as usize, round as usize * TILE);
        let (tx, ty) = (thread_idx().x, thread_idx().y);
        let (column, row) = (block_idx().x * TILE + tx, block_idx().y * TILE + ty);
        to_pivot[ty][tx] = distance[row * n + pivot + tx];
        from_pivot[ty][tx] = distance[(pivot + ty) * n + column];
        sync_threads();
        let cell = row * n + column;
        let mut best = distance[cell];
        for k in 0..TILE {
            let detour = to_pivot[ty][k] + from_pivot[k][tx];
            if detour < best {
                best = detour;
                via[cell] = (pivot + k) as i32;
            }
        }
        next[cell] = best;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(1280, 32));
    let distance = random.many(n * n, |random| 1 + random.below(1000) as i32);
    let inputs = (Out(n * n), vec![-1; n * n], distance, n as u32, 1u32);
    Workload::new(device::floyd_warshall(), Dims::cover((n, n)).block((16, 16)), inputs)
}
