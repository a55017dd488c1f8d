//! Bilinear resizing of an 8-bit picture.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn resize(
        out: &mut [u8],
        image: &[u8],
        scale: f32,
        width: u32,
        height: u32,
        from_width: u32,
        from_height: u32,
    ) {
        let (x, y) = (global_idx().x as u32, global_idx().y as u32);
        if x >= width || y >= height {
            return;
        }
        let u = ((x as f32 + 0.5) * scale - 0.5).max(0.0);
        let v = ((y as f32 + 0.5) * scale - 0.5).max(0.0);
        let (x0, y0) = (u as u32, v as u32);
        let (x1, y1) = ((x0 + 1).min(from_width - 1), (y0 + 1).min(from_height - 1));
        let (fx, fy) = (u - x0 as f32, v - y0 as f32);
        let a = image[(y0 * from_width + x0) as usize] as f32;
        let b = image[(y0 * from_width + x1) as usize] as f32;
        let c = image[(y1 * from_width + x0) as usize] as f32;
        let d = image[(y1 * from_width + x1) as usize] as f32;
        let (top, bottom) = (a + fx * (b - a), c + fx * (d - c));
        out[(y * width + x) as usize] = (top + fy * (bottom - top) + 0.5) as u8;
    }
}

pub fn workload(size: Size) -> Workload {
    let (w, h) = size.pick((1280, 720), (32, 18));
    let (width, height) = (w * 3 / 2, h * 3 / 2);
    let image: Vec<u8> = Random::new(1).picture(w, h).into_iter().map(|grey| grey as u8).collect();
    let inputs =
        (Out(width * height), image, 2.0 / 3.0, width as u32, height as u32, w as u32, h as u32);
    Workload::new(device::resize(), Dims::cover((width, height)).block((16, 16)), inputs)
}
