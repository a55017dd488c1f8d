//! Compresses each 4 by 4 tile of a picture to 64 bits of DXT1, with the ends of its range of colours.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    fn channels(pixel: u32) -> [i32; 3] {
        [(pixel & 255) as i32, ((pixel >> 8) & 255) as i32, ((pixel >> 16) & 255) as i32]
    }

    fn to_565([r, g, b]: [i32; 3]) -> u16 {
        (((r >> 3) << 11) | ((g >> 2) << 5) | (b >> 3)) as u16
    }

    #[kernel]
    pub fn texture_compress(tiles: &mut [u64], pixels: &[u32], across: u32, down: u32) {
        let (x, y, across) = (global_idx().x, global_idx().y, across as usize);
        if x >= across || y >= down as usize {
            return;
        }
        let mut tile = [0u32; 16];
        for (r, row) in tile.chunks_exact_mut(4).enumerate() {
            let start = ((4 * y + r) * across + x) * 4;
            row.copy_from_slice(&pixels[start..start + 4]);
        }
        let (mut low, mut high) = ([255i32; 3], [0i32; 3]);
        for &pixel in &tile {
            let colour = channels(pixel);
            for c in 0..3 {
                low[c] = low[c].min(colour[c]);
                high[c] = high[c].max(colour[c]);
            }
        }
        let mut palette = [[0i32; 3]; 4];
        for c in 0..3 {
            let inset = (high[c] - low[c]) >> 4;
            let (a, b) = (high[c] - inset, low[c] + inset);
            palette[0][c] = a;
            palette[1][c] = b;
            palette[2][c] = (2 * a + b) / 3;
            palette[3][c] = (a + 2 * b) / 3;
        }
        let mut choices = 0u32;
        for &pixel in tile.iter().rev() {
            let [r, g, b] = channels(pixel);
            let (mut best, mut least) = (0, i32::MAX);
            for (k, entry) in palette.iter().enumerate() {
                let error = (r - entry[0]).pow(2) + (g - entry[1]).pow(2) + (b - entry[2]).pow(2);
                if error < least {
                    (best, least) = (k as u32, error);
                }
            }
            choices = (choices << 2) | best;
        }
        let (first, second) = (to_565(palette[0]), to_565(palette[1]));
        if first == second {
            // Equal ends would make choice 3 transparent.
            choices = 0;
        }
        tiles[y * across + x] = first as u64 | ((second as u64) << 16) | ((choices as u64) << 32);
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (across, down)) = (Random::new(1), size.pick((512, 384), (20, 10)));
    let [red, green, blue] = [(); 3].map(|()| random.picture(4 * across, 4 * down));
    let pixel = |i: usize| {
        u32::from_le_bytes([red[i] as u8, (0.8 * green[i]) as u8, (0.6 * blue[i]) as u8, 255])
    };
    let pixels: Vec<u32> = (0..red.len()).map(pixel).collect();
    let inputs = (Out(across * down), pixels, across as u32, down as u32);
    Workload::new(device::texture_compress(), Dims::cover((across, down)).block((16, 8)), inputs)
}
