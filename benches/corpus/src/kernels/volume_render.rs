//! Marches a ray for each pixel through a cube of 8-bit densities, until little light gets through.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    fn lerp(a: f32, b: f32, t: f32) -> f32 {
        a + (b - a) * t
    }

    fn along_x(voxels: &[u8], at: i32, t: f32) -> f32 {
        lerp(voxels[at as usize] as f32, voxels[at as usize + 1] as f32, t)
    }

    fn sample(voxels: &[u8], side: i32, x: f32, y: f32, z: f32) -> f32 {
        let (i, j, k) = (x as i32, y as i32, z as i32);
        let (u, v, w) = (x - i as f32, y - j as f32, z - k as f32);
        let near = (k * side + j) * side + i;
        let far = near + side * side;
        let front = lerp(along_x(voxels, near, u), along_x(voxels, near + side, u), v);
        let back = lerp(along_x(voxels, far, u), along_x(voxels, far + side, u), v);
        lerp(front, back, w)
    }

    #[kernel(block = (16, 16))]
    pub fn volume_render(image: &mut [f32], voxels: &[u8], side: i32, width: i32) {
        let (px, py) = (global_idx().x as i32, global_idx().y as i32);
        if px >= width || py >= width {
            return;
        }
        let (u, v) =
            ((px as f32 + 0.5) / width as f32 - 0.5, (py as f32 + 0.5) / width as f32 - 0.5);
        let edge = (side - 1) as f32;
        let (mut x, mut y, mut z) = (edge * (0.5 + 0.8 * u), edge * (0.5 + 0.8 * v), 0.0f32);
        let (mut light, mut clear) = (0.0f32, 1.0f32);
        while x >= 0.0 && x < edge && y >= 0.0 && y < edge && z < edge {
            let density = sample(voxels, side, x, y, z) * (1.0 / 255.0);
            let opacity = (density - 0.3).max(0.0) * 0.25;
            light += clear * opacity * density;
            clear *= 1.0 - opacity;
            if clear < 0.02 {
                break;
            }
            x += 0.4 * u;
            y += 0.4 * v;
            z += 0.9;
        }
        image[(py * width + px) as usize] = light;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (side, width)) = (Random::new(1), size.pick((128, 192), (16, 20)));
    let wave = |i: usize| (i as f32 * 11.0 / side as f32).sin();
    let voxel = |i: usize| {
        let cloud = wave(i % side) * wave(i / side % side) * wave(i / (side * side));
        (80.0 + 150.0 * cloud + 5.0 * random.bell()) as u8
    };
    let voxels: Vec<u8> = (0..side * side * side).map(voxel).collect();
    let inputs = (Out(width * width), voxels, side as i32, width as i32);
    Workload::new(device::volume_render(), Dims::cover((width, width)).block((16, 16)), inputs)
}
