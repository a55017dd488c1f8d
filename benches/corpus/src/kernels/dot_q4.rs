//! A 4-bit matrix times an 8-bit vector, both in groups of 32 with a scale. A block takes a row,
//! and each thread whole groups.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    /// Weight `j` is in the low half of byte `j`, and weight `j + 16` in the high half.
    pub struct Q4 {
        pub scale: f32,
        pub nibbles: [u8; 16],
    }

    pub struct Q8 {
        pub scale: f32,
        pub values: [i8; 32],
    }

    fn dot(w: &Q4, x: &Q8) -> f32 {
        let mut sum = 0i32;
        for j in 0..16 {
            let byte = w.nibbles[j] as i32;
            sum += ((byte & 15) - 8) * x.values[j] as i32;
            sum += ((byte >> 4) - 8) * x.values[j + 16] as i32;
        }
        sum as f32 * w.scale * x.scale
    }

    #[kernel(block = 32)]
    pub fn dot_q4(y: &mut [f32], weights: &[Q4], x: &[Q8], groups: u32) {
        let (row, t, groups) = (block_idx().x, thread_idx().x, groups as usize);
        let mut sum = 0.0f32;
        for g in (t..groups).step_by(32) {
            sum += dot(&weights[row * groups + g], &x[g]);
        }
        let sum = block_sum(sum);
        if t == 0 {
            y[row] = sum;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (rows, groups)) = (Random::new(1), size.pick((4096, 128), (8, 40)));
    let weights = random.many(rows * groups, |random| device::Q4 {
        scale: random.float(0.01..0.02),
        nibbles: [(); 16].map(|()| random.below(256) as u8),
    });
    let x = random.many(groups, |random| device::Q8 {
        scale: random.float(0.01..0.02),
        values: [(); 32].map(|()| (40.0 * random.bell()) as i8),
    });
    let inputs = (Out(rows), weights, x, groups as u32);
    Workload::new(device::dot_q4(), Dims::grid(rows).block(32), inputs)
}
