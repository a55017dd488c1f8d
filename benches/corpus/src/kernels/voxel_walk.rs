//! Casts a ray for each pixel through a grid of voxels, a cell at a time, and shades the face
//! that it meets.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const SIDE: i32 = 64;
    const EYE: [f32; 3] = [31.3, 40.6, 1.2];
    const LIGHT: [u32; 3] = [170, 255, 110];

    #[kernel(block = (8, 8))]
    pub fn voxel_walk(image: &mut [u8], voxels: &[u8], width: i32, height: i32, pitch: f32) {
        let (px, py) = (global_idx().x as i32, global_idx().y as i32);
        if px >= width || py >= height {
            return;
        }
        let u = ((px - width / 2) as f32 + 0.5) * pitch;
        let v = ((height / 4 - py) as f32 - 0.5) * pitch;
        let direction = [u, v, 1.0];
        let (mut cell, mut step) = ([0i32; 3], [0i32; 3]);
        let (mut next, mut stride) = ([0.0f32; 3], [0.0f32; 3]);
        for axis in 0..3 {
            cell[axis] = EYE[axis] as i32;
            stride[axis] = 1.0 / direction[axis].abs();
            let inside = EYE[axis] - cell[axis] as f32;
            let forward = direction[axis] > 0.0;
            step[axis] = if forward { 1 } else { -1 };
            next[axis] = stride[axis] * if forward { 1.0 - inside } else { inside };
        }
        let shade = loop {
            let axis = if next[0] < next[1] && next[0] < next[2] {
                0
            } else if next[1] < next[2] {
                1
            } else {
                2
            };
            cell[axis] += step[axis];
            next[axis] += stride[axis];
            if !(0..SIDE).contains(&cell[axis]) {
                break 16;
            }
            let [x, y, z] = cell;
            match voxels[((z * SIDE + y) * SIDE + x) as usize] {
                0 => {}
                albedo => break (u32::from(albedo) * LIGHT[axis]) >> 8,
            }
        };
        image[(py * width + px) as usize] = shade as u8;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (width, height)) = (Random::new(1), size.pick((320, 240), (24, 16)));
    let side = device::SIDE as usize;
    let ground = random.picture(side, side);
    let voxel = |i: usize| {
        let (x, y, z) = (i % side, i / side % side, i / (side * side));
        if (y as f32) < ground[z * side + x] / 7.0 { 100 + random.below(150) as u8 } else { 0 }
    };
    let voxels: Vec<u8> = (0..side.pow(3)).map(voxel).collect();
    let pitch = size.pick(1.0f32 / 340.0, 1.0 / 16.0);
    let inputs = (Out(width * height), voxels, width as i32, height as i32, pitch);
    Workload::new(device::voxel_walk(), Dims::cover((width, height)).block((8, 8)), inputs)
}
