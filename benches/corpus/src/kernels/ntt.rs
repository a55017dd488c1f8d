//! The number-theoretic transform of ML-KEM (Kyber): a block transforms a polynomial of 256
//! coefficients modulo 3329, with Montgomery and Barrett reduction in 16 bits.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const Q: i32 = 3329;
    /// The inverse of `Q` modulo 2^16.
    const Q_INVERSE: i16 = -3327;

    fn montgomery_product(a: i16, b: i16) -> i16 {
        let product = i32::from(a) * i32::from(b);
        let multiple = (product as i16).wrapping_mul(Q_INVERSE);
        ((product - i32::from(multiple) * Q) >> 16) as i16
    }

    fn barrett(a: i16) -> i16 {
        let quotient = (i32::from(a) * 20159 + (1 << 25)) >> 26;
        (i32::from(a) - quotient * Q) as i16
    }

    #[kernel(block = 128)]
    pub fn ntt(polynomials: &mut [i16], roots: &[i16]) {
        let mut c = shared::<[i16; 256]>();
        let t = thread_idx().x;
        let polynomial = &mut polynomials[block_idx().x * 256..][..256];
        c[t] = polynomial[t];
        c[t + 128] = polynomial[t + 128];
        sync_threads();
        let mut span = 128;
        while span >= 2 {
            let group = t / span;
            let i = 2 * span * group + t % span;
            let twisted = montgomery_product(roots[128 / span + group], c[i + span]);
            c[i + span] = c[i] - twisted;
            c[i] += twisted;
            sync_threads();
            span /= 2;
        }
        polynomial[t] = barrett(c[t]);
        polynomial[t + 128] = barrett(c[t + 128]);
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, count) = (Random::new(1), size.pick(10_000, 3));
    let root = |i: u8| {
        let power =
            (0..i.reverse_bits() >> 1).fold((1 << 16) % device::Q, |r, _| r * 17 % device::Q);
        (if power > device::Q / 2 { power - device::Q } else { power }) as i16
    };
    let roots: Vec<i16> = (0..128).map(root).collect();
    let polynomials = random.many(count * 256, |random| random.below(device::Q as usize) as i16);
    Workload::new(device::ntt(), Dims::grid(count).block(128), (polynomials, roots))
}
