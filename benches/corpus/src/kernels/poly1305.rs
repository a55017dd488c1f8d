//! The Poly1305 tag of a packet for each thread, in five limbs of 26 bits. Packets are whole blocks.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    const MASK: u32 = (1 << 26) - 1;

    fn limbs([a, b, c, d]: [u32; 4]) -> [u32; 5] {
        [
            a & MASK,
            ((a >> 26) | (b << 6)) & MASK,
            ((b >> 20) | (c << 12)) & MASK,
            ((c >> 14) | (d << 18)) & MASK,
            d >> 8,
        ]
    }

    /// Multiplies modulo 2^130 - 5, and leaves the result a little short of fully reduced.
    fn multiply(h: &mut [u32; 5], r: &[u32; 5]) {
        let mut wide = [0u64; 5];
        for i in 0..5 {
            for j in 0..5 {
                let factor = if j <= i { r[i - j] } else { 5 * r[5 + i - j] };
                wide[i] += u64::from(h[j]) * u64::from(factor);
            }
        }
        let mut carry = 0u64;
        for (limb, sum) in h.iter_mut().zip(wide) {
            carry += sum;
            *limb = carry as u32 & MASK;
            carry >>= 26;
        }
        carry = u64::from(h[0]) + 5 * carry;
        h[0] = carry as u32 & MASK;
        h[1] += (carry >> 26) as u32;
    }

    #[kernel(block = 128)]
    pub fn poly1305(
        tags: &mut [[u32; 4]],
        keys: &[[u32; 8]],
        data: &[[u32; 4]],
        blocks: u32,
        n: u32,
    ) {
        let (packet, blocks) = (global_idx().x, blocks as usize);
        if packet >= n as usize {
            return;
        }
        let key = keys[packet];
        let r = limbs([
            key[0] & 0x0fff_ffff,
            key[1] & 0x0fff_fffc,
            key[2] & 0x0fff_fffc,
            key[3] & 0x0fff_fffc,
        ]);
        let mut h = [0u32; 5];
        for &block in &data[packet * blocks..(packet + 1) * blocks] {
            for (limb, part) in h.iter_mut().zip(limbs(block)) {
                *limb += part;
            }
            h[4] += 1 << 24;
            multiply(&mut h, &r);
        }
        // If adding 5 carries out of bit 129, the prime must be taken off once more.
        let mut over = 5u32;
        for limb in h {
            over = (over + limb) >> 26;
        }
        let mut sum = u64::from(h[0] + 5 * over);
        for k in 0..4 {
            sum += (u64::from(h[k + 1]) << (26 - 6 * k)) + u64::from(key[4 + k]);
            tags[packet][k] = sum as u32;
            sum >>= 32;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (n, blocks)) = (Random::new(1), size.pick((20_000, 90), (150, 5)));
    let keys = random.words(8 * n).as_chunks::<8>().0.to_vec();
    let data = random.words(4 * n * blocks).as_chunks::<4>().0.to_vec();
    let inputs = (Out(n), keys, data, blocks as u32, n as u32);
    Workload::new(device::poly1305(), Dims::cover(n).block(128), inputs)
}
