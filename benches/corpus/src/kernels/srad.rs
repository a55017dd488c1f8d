//! The diffusion coefficient of speckle-reducing anisotropic diffusion, with a thread for each
//! pixel of a flat array.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn srad(out: &mut [f32], image: &[f32], speckle: f32, width: u32, height: u32) {
        let i = global_idx().x as u32;
        if i >= width * height {
            return;
        }
        let (x, y) = (i % width, i / width);
        let here = image[i as usize];
        let north = image[(y.saturating_sub(1) * width + x) as usize] - here;
        let south = image[((y + 1).min(height - 1) * width + x) as usize] - here;
        let west = image[(y * width + x.saturating_sub(1)) as usize] - here;
        let east = image[(y * width + (x + 1).min(width - 1)) as usize] - here;
        let slope = (north * north + south * south + west * west + east * east) / (here * here);
        let curve = (north + south + west + east) / here;
        let mean = 1.0 + 0.25 * curve;
        let q = (0.5 * slope - 0.0625 * curve * curve) / (mean * mean);
        let c = 1.0 / (1.0 + (q - speckle) / (speckle * (1.0 + speckle)));
        out[i as usize] = c.clamp(0.0, 1.0);
    }
}

pub fn workload(size: Size) -> Workload {
    let (width, height) = size.pick((1920, 1080), (50, 20));
    let picture = Random::new(1).picture(width, height);
    let image: Vec<f32> = picture.iter().map(|grey| (grey / 255.0).exp()).collect();
    let inputs = (Out(width * height), image, 0.002, width as u32, height as u32);
    Workload::new(device::srad(), Dims::cover(width * height).block(256), inputs)
}
