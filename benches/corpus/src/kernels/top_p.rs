//! The filter of nucleus sampling, without a sort: a block bisects for the probability above
//! which a row's tokens hold the wanted mass, then drops the others and renormalises.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    const THREADS: usize = 256;
    const ROUNDS: u32 = 12;

    fn mass_above(row: &[f32], cut: f32) -> f32 {
        let mut mass = 0.0f32;
        for &p in row.iter().skip(thread_idx().x).step_by(THREADS) {
            if p > cut {
                mass += p;
            }
        }
        block_sum(mass)
    }

    #[kernel(block = THREADS)]
    pub fn top_p(kept: &mut [f32], probabilities: &[f32], vocabulary: u32, wanted: f32) {
        let vocabulary = vocabulary as usize;
        let start = block_idx().x * vocabulary;
        let row = &probabilities[start..start + vocabulary];
        let mut largest = 0.0f32;
        for &p in row.iter().skip(thread_idx().x).step_by(THREADS) {
            largest = largest.max(p);
        }
        let (mut low, mut high, mut total) = (0.0f32, block_max(largest), 1.0f32);
        for _ in 0..ROUNDS {
            let cut = 0.5 * (low + high);
            let mass = mass_above(row, cut);
            if mass >= wanted {
                (low, total) = (cut, mass);
            } else {
                high = cut;
            }
        }
        let scale = total.recip();
        for (token, &p) in row.iter().enumerate().skip(thread_idx().x).step_by(THREADS) {
            kept[start + token] = if p > low { p * scale } else { 0.0 };
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (rows, vocabulary)) = (Random::new(1), size.pick((64, 32_000), (3, 700)));
    let mut probabilities = random.many(rows * vocabulary, |random| (2.0 * random.bell()).exp());
    for row in probabilities.chunks_mut(vocabulary) {
        // Multiples of 2^-23 add up exactly in any order, so every side finds the same cut.
        let (sum, grain) = (row.iter().sum::<f32>(), f32::EPSILON);
        row.iter_mut().for_each(|p| *p = (*p / sum / grain).round() * grain);
    }
    let inputs = (Out(rows * vocabulary), probabilities, vocabulary as u32, 0.9f32);
    Workload::new(device::top_p(), Dims::grid(rows).block(256), inputs)
}
