//! The middle of Canny's edge detector, on a tile in shared memory: Sobel gradients, thinning
//! along the gradient, and two thresholds.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    const W: usize = 32;
    const H: usize = 8;

    /// The gradient at the centre of the 3 by 3 window whose corner is given.
    fn sobel(tile: &[[u8; W + 4]; H + 4], x: usize, y: usize) -> (i32, i32) {
        let (mut gx, mut gy) = (0, 0);
        for (k, weight) in [1, 2, 1].into_iter().enumerate() {
            gx += weight * (i32::from(tile[y + k][x + 2]) - i32::from(tile[y + k][x]));
            gy += weight * (i32::from(tile[y + 2][x + k]) - i32::from(tile[y][x + k]));
        }
        (gx, gy)
    }

    #[kernel(block = (W, H))]
    pub fn canny(edges: &mut [u8], image: &[u8], width: u32, height: u32, low: i32, high: i32) {
        let mut tile = shared::<[[u8; W + 4]; H + 4]>();
        let mut strength = shared::<[[i32; W + 2]; H + 2]>();
        let (width, height) = (width as usize, height as usize);
        let (tx, ty) = (thread_idx().x, thread_idx().y);
        let (left, top) = (block_idx().x * W, block_idx().y * H);
        for k in (ty * W + tx..(W + 4) * (H + 4)).step_by(W * H) {
            let (row, column) = (k / (W + 4), k % (W + 4));
            let x = (left + column).saturating_sub(2).min(width - 1);
            let y = (top + row).saturating_sub(2).min(height - 1);
            tile[row][column] = image[y * width + x];
        }
        sync_threads();
        for k in (ty * W + tx..(W + 2) * (H + 2)).step_by(W * H) {
            let (row, column) = (k / (W + 2), k % (W + 2));
            let (gx, gy) = sobel(&tile, column, row);
            strength[row][column] = gx.abs() + gy.abs();
        }
        sync_threads();
        if left + tx >= width || top + ty >= height {
            return;
        }
        let (x, y) = (tx + 1, ty + 1);
        let here = strength[y][x];
        let mut class = 0;
        if here > low {
            let (gx, gy) = sobel(&tile, x, y);
            // 53 / 128 is the tangent of 22.5 degrees.
            let (before, after) = if gy.abs() * 128 < gx.abs() * 53 {
                (strength[y][x - 1], strength[y][x + 1])
            } else if gx.abs() * 128 < gy.abs() * 53 {
                (strength[y - 1][x], strength[y + 1][x])
            } else if (gx < 0) == (gy < 0) {
                (strength[y - 1][x - 1], strength[y + 1][x + 1])
            } else {
                (strength[y - 1][x + 1], strength[y + 1][x - 1])
            };
            if here > before && here >= after {
                class = if here > high { 2 } else { 1 };
            }
        }
        edges[(top + ty) * width + left + tx] = class;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (width, height)) = (Random::new(1), size.pick((1600, 900), (50, 30)));
    let image: Vec<u8> = random.picture(width, height).into_iter().map(|v| v as u8).collect();
    let inputs = (Out(width * height), image, width as u32, height as u32, 60i32, 150i32);
    Workload::new(device::canny(), Dims::cover((width, height)).block((32, 8)), inputs)
}
