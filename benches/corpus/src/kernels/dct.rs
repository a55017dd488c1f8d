//! The cosine transform of each 8×8 tile of a picture, as two small products in shared memory.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = (8, 8))]
    pub fn dct(out: &mut [f32], image: &[f32], basis: &[f32], width: u32) {
        let mut tile = shared::<[[f32; 8]; 8]>();
        let mut partial = shared::<[[f32; 8]; 8]>();
        let (tx, ty) = (thread_idx().x, thread_idx().y);
        let i = global_idx().y * width as usize + global_idx().x;
        tile[ty][tx] = image[i] - 128.0;
        sync_threads();
        let mut sum = 0.0f32;
        for k in 0..8 {
            sum += basis[ty * 8 + k] * tile[k][tx];
        }
        partial[ty][tx] = sum;
        sync_threads();
        sum = 0.0;
        for k in 0..8 {
            sum += partial[ty][k] * basis[tx * 8 + k];
        }
        out[i] = sum;
    }
}

pub fn workload(size: Size) -> Workload {
    let (width, height) = size.pick((1920, 1080), (32, 16));
    let cosine = |i: usize| match (i / 8, i % 8) {
        (0, _) => 0.125f32.sqrt(),
        (u, x) => 0.5 * (((2 * x + 1) * u) as f32 * std::f32::consts::PI / 16.0).cos(),
    };
    let basis: Vec<f32> = (0..64).map(cosine).collect();
    let inputs = (Out(width * height), Random::new(1).picture(width, height), basis, width as u32);
    Workload::new(device::dct(), Dims::cover((width, height)).block((8, 8)), inputs)
}
