//! Lays RGBA pixels over RGB ones, a byte to a channel.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub struct Rgba {
        pub r: u8,
        pub g: u8,
        pub b: u8,
        pub a: u8,
    }

    fn blend(over: u8, under: u8, alpha: u32) -> u8 {
        ((over as u32 * alpha + under as u32 * (255 - alpha) + 127) / 255) as u8
    }

    #[kernel]
    pub fn alpha_blend(out: &mut [u8], over: &[Rgba], under: &[u8], n: u32) {
        let i = global_idx().x;
        if i < n as usize {
            let pixel = over[i];
            let alpha = pixel.a as u32;
            out[3 * i] = blend(pixel.r, under[3 * i], alpha);
            out[3 * i + 1] = blend(pixel.g, under[3 * i + 1], alpha);
            out[3 * i + 2] = blend(pixel.b, under[3 * i + 2], alpha);
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(2560 * 1440, 1000));
    let pixel = |[r, g, b, a]: [u8; 4]| device::Rgba { r, g, b, a };
    let over: Vec<_> = random.words(n).into_iter().map(u32::to_le_bytes).map(pixel).collect();
    let under = random.many(3 * n, |random| random.below(256) as u8);
    let inputs = (Out(3 * n), over, under, n as u32);
    Workload::new(device::alpha_blend(), Dims::cover(n).block(256), inputs)
}
