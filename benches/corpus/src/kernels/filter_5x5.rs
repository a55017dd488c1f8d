//! A 5×5 convolution that repeats the picture's edge.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = (16, 16))]
    pub fn filter_5x5(out: &mut [f32], image: &[f32], weights: &[f32], width: i32, height: i32) {
        let (x, y) = (global_idx().x as i32, global_idx().y as i32);
        if x >= width || y >= height {
            return;
        }
        let mut sum = 0.0f32;
        for dy in -2..=2 {
            for dx in -2..=2 {
                let row = (y + dy).clamp(0, height - 1);
                let column = (x + dx).clamp(0, width - 1);
                let weight = weights[((dy + 2) * 5 + dx + 2) as usize];
                sum = weight.mul_add(image[(row * width + column) as usize], sum);
            }
        }
        out[(y * width + x) as usize] = sum;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (width, height)) = (Random::new(1), size.pick((1920, 1080), (50, 20)));
    let (image, weights) = (random.picture(width, height), random.floats(25, 0.0..0.08));
    let inputs = (Out(width * height), image, weights, width as i32, height as i32);
    Workload::new(device::filter_5x5(), Dims::cover((width, height)).block((16, 16)), inputs)
        .ispc(include_str!("filter_5x5.ispc"), height)
}
