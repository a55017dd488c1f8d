//! Trains a dense layer: each weight sums a batch's gradient from shared tiles, and steps by Adam.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const BATCH: usize = 16;

    struct Moments {
        mean: f32,
        power: f32,
    }

    impl Moments {
        /// Takes in a gradient, and gives the direction in which to move.
        fn update(&mut self, gradient: f32) -> f32 {
            self.mean = 0.9 * self.mean + 0.1 * gradient;
            self.power = 0.999 * self.power + 0.001 * gradient * gradient;
            self.mean / (self.power.sqrt() + 1e-8)
        }
    }

    #[kernel(block = (16, 16))]
    pub fn backprop(
        weights: &mut [f32],
        means: &mut [f32],
        powers: &mut [f32],
        inputs: &[f32],
        outputs: &[f32],
        errors: &[f32],
        fan_in: u32,
        fan_out: u32,
        rate: f32,
    ) {
        let mut seen = shared::<[[f32; 16]; BATCH]>();
        let mut deltas = shared::<[[f32; 16]; BATCH]>();
        let (tx, ty) = (thread_idx().x as u32, thread_idx().y as u32);
        let (first_in, first_out) = (16 * block_idx().y as u32, 16 * block_idx().x as u32);
        let unit = (ty * fan_out + first_out + tx) as usize;
        seen[ty as usize][tx as usize] = inputs[(ty * fan_in + first_in + tx) as usize];
        deltas[ty as usize][tx as usize] = errors[unit] * outputs[unit] * (1.0 - outputs[unit]);
        sync_threads();
        let mut gradient = 0.0;
        for (x, delta) in seen.iter().zip(deltas.iter()) {
            gradient += x[ty as usize] * delta[tx as usize];
        }
        let i = ((first_in + ty) * fan_out + first_out + tx) as usize;
        let mut moments = Moments { mean: means[i], power: powers[i] };
        weights[i] -= rate * moments.update(gradient / BATCH as f32);
        (means[i], powers[i]) = (moments.mean, moments.power);
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (fan_in, fan_out)) = (Random::new(1), size.pick((2000, 1200), (32, 48)));
    let n = fan_in * fan_out;
    let inputs = (
        random.floats(n, -0.1..0.1),
        random.floats(n, -0.02..0.02),
        random.floats(n, 1e-4..4e-3),
        random.bells(device::BATCH * fan_in),
        random.floats(device::BATCH * fan_out, 0.0..1.0),
        random.bells(device::BATCH * fan_out),
        fan_in as u32,
        fan_out as u32,
        0.01,
    );
    Workload::new(device::backprop(), Dims::cover((fan_out, fan_in)).block((16, 16)), inputs)
}
