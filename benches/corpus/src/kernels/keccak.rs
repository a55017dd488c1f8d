//! One level of a Merkle tree: each thread hashes two 32-byte children with SHA3-256.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    const ROUND_CONSTANTS: [u64; 24] = [
        0x0000000000000001,
        0x0000000000008082,
        0x800000000000808a,
        0x8000000080008000,
        0x000000000000808b,
        0x0000000080000001,
        0x8000000080008081,
        0x8000000000008009,
        0x000000000000008a,
        0x0000000000000088,
        0x0000000080008009,
        0x000000008000000a,
        0x000000008000808b,
        0x800000000000008b,
        0x8000000000008089,
        0x8000000000008003,
        0x8000000000008002,
        0x8000000000000080,
        0x000000000000800a,
        0x800000008000000a,
        0x8000000080008081,
        0x8000000000008080,
        0x0000000080000001,
        0x8000000080008008,
    ];
    const TURNS: [u32; 25] = [
        0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56,
        14,
    ];

    fn permute(a: &mut [u64; 25]) {
        for constant in ROUND_CONSTANTS {
            let mut parity = [0u64; 5];
            for x in 0..5 {
                parity[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
            }
            let mut b = [0u64; 25];
            for x in 0..5 {
                let d = parity[(x + 4) % 5] ^ parity[(x + 1) % 5].rotate_left(1);
                for y in 0..5 {
                    let i = x + 5 * y;
                    b[y + 5 * ((2 * x + 3 * y) % 5)] = (a[i] ^ d).rotate_left(TURNS[i]);
                }
            }
            for y in 0..5 {
                for x in 0..5 {
                    let row = 5 * y;
                    a[row + x] = b[row + x] ^ (!b[row + (x + 1) % 5] & b[row + (x + 2) % 5]);
                }
            }
            a[0] ^= constant;
        }
    }

    #[kernel(block = 128)]
    pub fn keccak(parents: &mut [u64], children: &[u64], n: u32) {
        let i = global_idx().x;
        if i < n as usize {
            let mut state = [0u64; 25];
            state[..8].copy_from_slice(&children[8 * i..8 * i + 8]);
            state[8] = 6;
            state[16] = 1 << 63;
            permute(&mut state);
            parents[4 * i..4 * i + 4].copy_from_slice(&state[..4]);
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(100_000, 150));
    let halves = random.words(16 * n);
    let children: Vec<u64> =
        halves.chunks(2).map(|pair| (u64::from(pair[0]) << 32) | u64::from(pair[1])).collect();
    Workload::new(device::keccak(), Dims::cover(n).block(128), (Out(4 * n), children, n as u32))
}
