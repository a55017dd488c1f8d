//! Turns a 12-bit Bayer mosaic into RGBA, by Malvar, He and Cutler's filters on a shared tile.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    /// Reflects a position that is just outside the picture, which keeps its colour.
    fn mirror(at: i32, len: i32) -> i32 {
        if at >= len { 2 * len - 2 - at } else { at.abs() }
    }

    /// From sixteen times a 12-bit value.
    fn to_byte(sum: i32) -> u8 {
        ((sum + 128) >> 8).clamp(0, 255) as u8
    }

    #[kernel(block = (32, 8))]
    pub fn demosaic(rgba: &mut [[u8; 4]], raw: &[u16], width: i32, height: i32) {
        let mut tile = shared::<[[u16; 36]; 12]>();
        let (left, top) = (block_idx().x as i32 * 32 - 2, block_idx().y as i32 * 8 - 2);
        for k in (thread_idx().y * 32 + thread_idx().x..36 * 12).step_by(256) {
            let (row, column) = (k / 36, k % 36);
            let (x, y) = (mirror(left + column as i32, width), mirror(top + row as i32, height));
            tile[row][column] = raw[(y * width + x) as usize];
        }
        sync_threads();
        let (c, r) = (thread_idx().x + 2, thread_idx().y + 2);
        let here = tile[r][c] as i32;
        let across = tile[r][c - 1] as i32 + tile[r][c + 1] as i32;
        let down = tile[r - 1][c] as i32 + tile[r + 1][c] as i32;
        let far_across = tile[r][c - 2] as i32 + tile[r][c + 2] as i32;
        let far_down = tile[r - 2][c] as i32 + tile[r + 2][c] as i32;
        let corners = tile[r - 1][c - 1] as i32
            + tile[r - 1][c + 1] as i32
            + tile[r + 1][c - 1] as i32
            + tile[r + 1][c + 1] as i32;
        let own = 16 * here;
        let cross = 8 * here + 4 * (across + down) - 2 * (far_across + far_down);
        let diagonal = 12 * here + 4 * corners - 3 * (far_across + far_down);
        let in_row = 10 * here + 8 * across - 2 * (corners + far_across) + far_down;
        let in_column = 10 * here + 8 * down - 2 * (corners + far_down) + far_across;
        let (x, y) = (global_idx().x, global_idx().y);
        let (red, green, blue) = match (y % 2, x % 2) {
            (0, 0) => (own, cross, diagonal),
            (0, _) => (in_row, own, in_column),
            (_, 0) => (in_column, own, in_row),
            _ => (diagonal, cross, own),
        };
        rgba[y * width as usize + x] = [to_byte(red), to_byte(green), to_byte(blue), 255];
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (width, height)) = (Random::new(1), size.pick((2560, 1440), (64, 24)));
    let sample =
        |(i, grey): (usize, f32)| (grey * [13.0, 16.0, 10.0][i % 2 + i / width % 2]) as u16;
    let raw: Vec<u16> = random.picture(width, height).into_iter().enumerate().map(sample).collect();
    let inputs = (Out(width * height), raw, width as i32, height as i32);
    Workload::new(device::demosaic(), Dims::cover((width, height)).block((32, 8)), inputs)
}
