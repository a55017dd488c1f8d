//! XXH64 of 8-byte keys, in a grid-stride loop.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    const PRIME_1: u64 = 0x9e37_79b1_85eb_ca87;
    const PRIME_2: u64 = 0xc2b2_ae3d_27d4_eb4f;
    const PRIME_3: u64 = 0x1656_67b1_9e37_79f9;
    const PRIME_4: u64 = 0x85eb_ca77_c2b2_ae63;
    const PRIME_5: u64 = 0x27d4_eb2f_1656_67c5;

    fn hash(key: u64, seed: u64) -> u64 {
        let mut h = seed.wrapping_add(PRIME_5).wrapping_add(8);
        h ^= key.wrapping_mul(PRIME_2).rotate_left(31).wrapping_mul(PRIME_1);
        h = h.rotate_left(27).wrapping_mul(PRIME_1).wrapping_add(PRIME_4);
        h = (h ^ (h >> 33)).wrapping_mul(PRIME_2);
        h = (h ^ (h >> 29)).wrapping_mul(PRIME_3);
        h ^ (h >> 32)
    }

    #[kernel]
    pub fn xxhash(out: &mut [u64], keys: &[u64], seed: u64, n: u32) {
        for i in (global_idx().x..n as usize).step_by(grid_dim().x * block_dim().x) {
            out[i] = hash(keys[i], seed);
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (n, blocks) = size.pick((4 << 20, 4096), (2000, 2));
    let keys = Random::new(1).many(n, |random| u64::from(random.below(1 << 30)) * 1_000_003);
    Workload::new(device::xxhash(), Dims::grid(blocks).block(256), (Out(n), keys, 7, n as u32))
}
