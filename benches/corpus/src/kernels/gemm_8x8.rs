//! A matrix product with tiles in shared memory, of which each thread keeps 8×8 sums in registers.
//! A thread's rows and columns are 16 apart, which avoids bank conflicts.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    /// The side of a thread's tile, and of a block's.
    const R: usize = 8;
    pub const TILE: usize = 16 * R;
    const DEPTH: usize = 8;

    #[kernel(block = (16, 16))]
    pub fn gemm_8x8(c: &mut [f32], a: &[f32], b: &[f32], n: u32) {
        let mut tile_a = shared::<[[f32; TILE]; DEPTH]>();
        let mut tile_b = shared::<[[f32; TILE]; DEPTH]>();
        let n = n as usize;
        let (tx, ty) = (thread_idx().x, thread_idx().y);
        let (top, left) = (block_idx().y * TILE, block_idx().x * TILE);
        let mut sums = [[0.0f32; R]; R];
        for start in (0..n).step_by(DEPTH) {
            for pass in 0..TILE * DEPTH / 256 {
                let e = pass * 256 + ty * 16 + tx;
                tile_a[e % DEPTH][e / DEPTH] = a[(top + e / DEPTH) * n + start + e % DEPTH];
                tile_b[e / TILE][e % TILE] = b[(start + e / TILE) * n + left + e % TILE];
            }
            sync_threads();
            for k in 0..DEPTH {
                let mut from_a = [0.0f32; R];
                let mut from_b = [0.0f32; R];
                for i in 0..R {
                    from_a[i] = tile_a[k][ty + 16 * i];
                    from_b[i] = tile_b[k][tx + 16 * i];
                }
                for i in 0..R {
                    for j in 0..R {
                        sums[i][j] = from_a[i].mul_add(from_b[j], sums[i][j]);
                    }
                }
            }
            sync_threads();
        }
        for i in 0..R {
            for j in 0..R {
                c[(top + ty + 16 * i) * n + left + tx + 16 * j] = sums[i][j];
            }
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(1024, 128));
    let dims = Dims::grid((n / device::TILE, n / device::TILE)).block((16, 16));
    let inputs = (Out(n * n), random.bells(n * n), random.bells(n * n), n as u32);
    Workload::new(device::gemm_8x8(), dims, inputs)
}
