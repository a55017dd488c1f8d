//! The price of a call on a binomial tree. A block takes an option, and folds its leaves in shared memory.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    const STEPS: usize = 255;

    #[kernel(block = 256)]
    pub fn binomial(
        prices: &mut [f32],
        spots: &[f32],
        strikes: &[f32],
        years: &[f32],
        rate: f32,
        sigma: f32,
    ) {
        let mut values = shared::<[f32; STEPS + 1]>();
        let (option, t) = (block_idx().x, thread_idx().x);
        let dt = years[option] / STEPS as f32;
        let jump = sigma * dt.sqrt();
        let up = 0.5 + 0.5 * (rate - 0.5 * sigma * sigma) * dt / jump;
        let leaf = spots[option] * (jump * (2.0 * t as f32 - STEPS as f32)).exp();
        values[t] = (leaf - strikes[option]).max(0.0);
        sync_threads();
        for level in (1..=STEPS).rev() {
            let mut value = 0.0;
            if t < level {
                value = up * values[t + 1] + (1.0 - up) * values[t];
            }
            sync_threads();
            if t < level {
                values[t] = value;
            }
            sync_threads();
        }
        if t == 0 {
            prices[option] = values[0] * (-rate * years[option]).exp();
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(512, 2));
    let [spots, strikes, years] =
        [50.0..60.0, 40.0..45.0, 0.25..1.0].map(|range| random.floats(n, range));
    let inputs = (Out(n), spots, strikes, years, 0.02, 0.3);
    Workload::new(device::binomial(), Dims::grid(n).block(256), inputs).approximate()
}
