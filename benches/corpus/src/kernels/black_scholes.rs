//! The prices of European calls and puts.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    /// The normal distribution function, by Abramowitz and Stegun's polynomial.
    fn normal(d: f32) -> f32 {
        let k = 1.0 / (1.0 + 0.2316419 * d.abs());
        let series = k
            * (0.31938154 + k * (-0.35656378 + k * (1.7814779 + k * (-1.821256 + k * 1.3302745))));
        let tail = 0.3989423 * (-0.5 * d * d).exp() * series;
        if d > 0.0 { 1.0 - tail } else { tail }
    }

    #[kernel(block = 128)]
    pub fn black_scholes(
        calls: &mut [f32],
        puts: &mut [f32],
        spots: &[f32],
        strikes: &[f32],
        years: &[f32],
        rate: f32,
        sigma: f32,
        n: u32,
    ) {
        let i = global_idx().x;
        if i < n as usize {
            let (s, x, t) = (spots[i], strikes[i], years[i]);
            let spread = sigma * t.sqrt();
            let d1 = ((s / x).ln() + (rate + 0.5 * sigma * sigma) * t) / spread;
            let (n1, n2) = (normal(d1), normal(d1 - spread));
            let discounted = x * (-rate * t).exp();
            calls[i] = s * n1 - discounted * n2;
            puts[i] = discounted * (1.0 - n2) - s * (1.0 - n1);
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(2_000_000, 500));
    let [spots, strikes, years] =
        [20.0..80.0, 20.0..80.0, 0.25..10.0].map(|range| random.floats(n, range));
    let inputs = (Out(n), Out(n), spots, strikes, years, 0.02, 0.3, n as u32);
    Workload::new(device::black_scholes(), Dims::cover(n).block(128), inputs)
        .ispc(include_str!("black_scholes.ispc"), n)
        .approximate()
}
