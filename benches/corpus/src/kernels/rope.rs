//! Rotary position embedding in place, with a thread for each pair of adjacent values.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn rope(x: &mut [f32], frequencies: &[f32], heads: u32, head_pairs: u32, pairs: u32) {
        let i = global_idx().x as u32;
        if i < pairs {
            let position = i / (heads * head_pairs);
            let angle = position as f32 * frequencies[(i % head_pairs) as usize];
            let (sin, cos) = angle.sin_cos();
            let at = 2 * i as usize;
            let (a, b) = (x[at], x[at + 1]);
            x[at] = a * cos - b * sin;
            x[at + 1] = a * sin + b * cos;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let ((tokens, heads), head_pairs) = (size.pick((1024, 32), (5, 2)), 64);
    let pairs = tokens * heads * head_pairs;
    let frequency = |j| 10_000f32.powf(-(j as f32) / head_pairs as f32);
    let frequencies: Vec<f32> = (0..head_pairs).map(frequency).collect();
    let x = Random::new(1).bells(2 * pairs);
    let inputs = (x, frequencies, heads as u32, head_pairs as u32, pairs as u32);
    Workload::new(device::rope(), Dims::cover(pairs).block(256), inputs).approximate()
}
