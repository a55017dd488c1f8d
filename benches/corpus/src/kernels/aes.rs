//! AES-128 on 16 bytes for each thread, with one table in shared memory. The round keys are random.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 256)]
    pub fn aes(out: &mut [u32], plain: &[u32], keys: &[u32], mixed_sbox: &[u32]) {
        let mut table = shared::<[u32; 256]>();
        table[thread_idx().x] = mixed_sbox[thread_idx().x];
        sync_threads();
        let i = global_idx().x * 4;
        let mut s = [0u32; 4];
        for j in 0..4 {
            s[j] = plain[i + j] ^ keys[j];
        }
        for round in 1..10 {
            let mut next = [0u32; 4];
            for j in 0..4 {
                next[j] = table[(s[j] >> 24) as usize]
                    ^ table[((s[(j + 1) % 4] >> 16) & 255) as usize].rotate_left(24)
                    ^ table[((s[(j + 2) % 4] >> 8) & 255) as usize].rotate_left(16)
                    ^ table[(s[(j + 3) % 4] & 255) as usize].rotate_left(8)
                    ^ keys[4 * round + j];
            }
            s = next;
        }
        for j in 0..4 {
            let mut word = 0;
            for k in 0..4 {
                let byte = (s[(j + k) % 4] >> (24 - 8 * k)) & 255;
                word = (word << 8) | ((table[byte as usize] >> 8) & 255);
            }
            out[i + j] = word ^ keys[40 + j];
        }
    }
}

/// The S-box's value for each byte, times the column (2, 1, 1, 3).
fn mixed_sbox() -> Vec<u32> {
    let double = |x: u8| (x << 1) ^ ((x >> 7) * 0x1b);
    let powers: Vec<u8> =
        std::iter::successors(Some(1), |&x| Some(x ^ double(x))).take(256).collect();
    let entry = |x: u8| {
        let inverse =
            powers.iter().position(|&power| power == x).map_or(0, |log| powers[255 - log]);
        let s = (0..5).fold(0x63, |s, turn| s ^ inverse.rotate_left(turn));
        u32::from_be_bytes([double(s), s, s, double(s) ^ s])
    };
    (0..=255).map(entry).collect()
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(1 << 18, 256));
    let inputs = (Out(4 * n), random.words(4 * n), random.words(44), mixed_sbox());
    Workload::new(device::aes(), Dims::cover(n).block(256), inputs)
}
