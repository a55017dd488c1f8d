//! Smooths an RGBA picture but keeps its edges, with tables of weights by distance and by colour.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = (16, 16))]
    pub fn bilateral(
        out: &mut [[u8; 4]],
        picture: &[[u8; 4]],
        by_offset: &[f32],
        by_colour: &[f32],
        radius: i32,
        w: i32,
        h: i32,
    ) {
        let (x, y) = (global_idx().x as i32, global_idx().y as i32);
        if x >= w || y >= h {
            return;
        }
        let centre = picture[(y * w + x) as usize];
        let (mut sums, mut total) = ([0.0f32; 3], 0.0f32);
        for dy in -radius..=radius {
            let row = (y + dy).clamp(0, h - 1) * w;
            for dx in -radius..=radius {
                let pixel = picture[(row + (x + dx).clamp(0, w - 1)) as usize];
                let mut gap = 0;
                for c in 0..3 {
                    gap += pixel[c].abs_diff(centre[c]) as usize;
                }
                let near = by_offset[(dy + radius) as usize] * by_offset[(dx + radius) as usize];
                let weight = near * by_colour[gap];
                for c in 0..3 {
                    sums[c] += weight * pixel[c] as f32;
                }
                total += weight;
            }
        }
        let mut result = centre;
        for c in 0..3 {
            result[c] = (sums[c] / total + 0.5) as u8;
        }
        out[(y * w + x) as usize] = result;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (w, h), radius) = (Random::new(1), size.pick((640, 480), (40, 20)), 3);
    let [r, g, b] = [(); 3].map(|()| random.picture(w, h));
    let picture: Vec<[u8; 4]> =
        (0..w * h).map(|i| [r[i] as u8, (0.8 * g[i]) as u8, 255 - b[i] as u8, 255]).collect();
    let gauss = |x: i32, deviation: f32| (-0.5 * (x as f32 / deviation).powi(2)).exp();
    let by_offset: Vec<f32> = (-radius..=radius).map(|d| gauss(d, 2.0)).collect();
    let by_colour: Vec<f32> = (0..=3 * 255).map(|gap| gauss(gap, 40.0)).collect();
    let inputs = (Out(w * h), picture, by_offset, by_colour, radius, w as i32, h as i32);
    Workload::new(device::bilateral(), Dims::cover((w, h)).block((16, 16)), inputs)
}
