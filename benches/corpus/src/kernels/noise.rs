//! Four octaves of Perlin's gradient noise on a slice through space.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    fn fade(t: f32) -> f32 {
        t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
    }

    fn lerp(t: f32, a: f32, b: f32) -> f32 {
        a + t * (b - a)
    }

    fn gradient(table: &[u32], ix: u32, iy: u32, iz: u32, x: f32, y: f32, z: f32) -> f32 {
        let h = table[(table[(table[ix as usize] + iy) as usize] + iz) as usize] & 15;
        let u = if h < 8 { x } else { y };
        let v = if h < 4 {
            y
        } else if h == 12 || h == 14 {
            x
        } else {
            z
        };
        (if h & 1 == 0 { u } else { -u }) + (if h & 2 == 0 { v } else { -v })
    }

    fn perlin(table: &[u32], x: f32, y: f32, z: f32) -> f32 {
        let (fx, fy, fz) = (x.floor(), y.floor(), z.floor());
        let (ix, iy, iz) =
            ((fx as i32 & 255) as u32, (fy as i32 & 255) as u32, (fz as i32 & 255) as u32);
        let (x, y, z) = (x - fx, y - fy, z - fz);
        let mut planes = [0.0f32; 2];
        for k in 0..2 {
            let (iz, z) = (iz + k, z - k as f32);
            let a = gradient(table, ix, iy, iz, x, y, z);
            let b = gradient(table, ix + 1, iy, iz, x - 1.0, y, z);
            let c = gradient(table, ix, iy + 1, iz, x, y - 1.0, z);
            let d = gradient(table, ix + 1, iy + 1, iz, x - 1.0, y - 1.0, z);
            planes[k as usize] = lerp(fade(y), lerp(fade(x), a, b), lerp(fade(x), c, d));
        }
        lerp(fade(z), planes[0], planes[1])
    }

    #[kernel(block = (16, 16))]
    pub fn noise(image: &mut [f32], table: &[u32], depth: f32, side: u32) {
        let (x, y) = (global_idx().x, global_idx().y);
        if x < side as usize && y < side as usize {
            let (mut sum, mut scale, mut weight) = (0.0f32, 1.0f32 / 64.0, 1.0f32);
            for _ in 0..4 {
                sum += weight * perlin(table, x as f32 * scale, y as f32 * scale, depth * scale);
                scale *= 2.0;
                weight *= 0.5;
            }
            image[y * side as usize + x] = sum;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (keys, side) = (Random::new(1).words(256), size.pick(640, 20));
    let mut shuffled: Vec<u32> = (0..256).collect();
    shuffled.sort_by_key(|&i| keys[i as usize]);
    let inputs = (Out(side * side), shuffled.repeat(2), 37.5, side as u32);
    Workload::new(device::noise(), Dims::cover((side, side)).block((16, 16)), inputs)
        .ispc(include_str!("noise.ispc"), side)
}
