//! ChaCha20 in place, 64 bytes for each thread.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    fn quarter(x: &mut [u32; 16], a: usize, b: usize, c: usize, d: usize) {
        x[a] = x[a].wrapping_add(x[b]);
        x[d] = (x[d] ^ x[a]).rotate_left(16);
        x[c] = x[c].wrapping_add(x[d]);
        x[b] = (x[b] ^ x[c]).rotate_left(12);
        x[a] = x[a].wrapping_add(x[b]);
        x[d] = (x[d] ^ x[a]).rotate_left(8);
        x[c] = x[c].wrapping_add(x[d]);
        x[b] = (x[b] ^ x[c]).rotate_left(7);
    }

    #[kernel(block = 128)]
    pub fn chacha20(data: &mut [u32], state: &[u32], n: u32) {
        let i = global_idx().x;
        if i >= n as usize {
            return;
        }
        let mut start = [0u32; 16];
        for j in 0..16 {
            start[j] = state[j];
        }
        start[12] = i as u32;
        let mut x = start;
        for _ in 0..10 {
            quarter(&mut x, 0, 4, 8, 12);
            quarter(&mut x, 1, 5, 9, 13);
            quarter(&mut x, 2, 6, 10, 14);
            quarter(&mut x, 3, 7, 11, 15);
            quarter(&mut x, 0, 5, 10, 15);
            quarter(&mut x, 1, 6, 11, 12);
            quarter(&mut x, 2, 7, 8, 13);
            quarter(&mut x, 3, 4, 9, 14);
        }
        for j in 0..16 {
            data[i * 16 + j] ^= x[j].wrapping_add(start[j]);
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(250_000, 100));
    let mut state = vec![0x6170_7865, 0x3320_646e, 0x7962_2d32, 0x6b20_6574];
    state.extend(random.words(12));
    let inputs = (random.words(16 * n), state, n as u32);
    Workload::new(device::chacha20(), Dims::cover(n).block(128), inputs)
}
