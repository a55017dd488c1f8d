//! Philox4x32-10, counter-based random numbers: four words from each thread.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    fn multiply(a: u32, b: u32) -> (u32, u32) {
        let product = a as u64 * b as u64;
        ((product >> 32) as u32, product as u32)
    }

    #[kernel(block = 256)]
    pub fn philox(out: &mut [u32], seed: u32, n: u32) {
        let (i, n) = (global_idx().x, n as usize);
        if i >= n {
            return;
        }
        let mut c = [i as u32, 0, 0, 0];
        let mut key = [seed, 0x1234_5678];
        for _ in 0..10 {
            let (high0, low0) = multiply(0xd251_1f53, c[0]);
            let (high1, low1) = multiply(0xcd9e_8d57, c[2]);
            c = [high1 ^ c[1] ^ key[0], low1, high0 ^ c[3] ^ key[1], low0];
            key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
        }
        for j in 0..4 {
            out[j * n + i] = c[j];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let n = size.pick(2 << 20, 1000);
    Workload::new(device::philox(), Dims::cover(n).block(256), (Out(4 * n), 2024, n as u32))
        .ispc(include_str!("philox.ispc"), n)
}
