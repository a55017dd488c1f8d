//! A 3×3 median of an 8-bit picture, by sorting each window half way.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = (32, 8))]
    pub fn median(out: &mut [u8], image: &[u8], width: u32, height: u32) {
        let (x, y) = (global_idx().x, global_idx().y);
        let (width, height) = (width as usize, height as usize);
        if x >= width || y >= height {
            return;
        }
        if x == 0 || y == 0 || x == width - 1 || y == height - 1 {
            out[y * width + x] = image[y * width + x];
            return;
        }
        let mut window = [0u8; 9];
        for dy in 0..3 {
            for dx in 0..3 {
                window[dy * 3 + dx] = image[(y + dy - 1) * width + x + dx - 1];
            }
        }
        for i in 0..5 {
            for j in i + 1..9 {
                let (a, b) = (window[i], window[j]);
                window[i] = a.min(b);
                window[j] = a.max(b);
            }
        }
        out[y * width + x] = window[4];
    }
}

pub fn workload(size: Size) -> Workload {
    let (width, height) = size.pick((2560, 1440), (50, 20));
    let picture = Random::new(1).picture(width, height);
    let image: Vec<u8> = picture.into_iter().map(|grey| grey as u8).collect();
    let inputs = (Out(width * height), image, width as u32, height as u32);
    Workload::new(device::median(), Dims::cover((width, height)).block((32, 8)), inputs)
}
