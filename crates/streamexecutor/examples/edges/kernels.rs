//! The stages of the edge detector. They use integers only, so every device gives the same bytes.

use streamexecutor::kernels;

pub use stages::*;

#[kernels]
mod stages {
    use streamexecutor::thread::*;

    /// The block of the blur, and the margin that its window needs around that.
    const WIDE: usize = 32;
    const HIGH: usize = 8;
    const RADIUS: usize = 2;

    /// One row of Pascal's triangle: a Gaussian with a deviation of one pixel. They sum to 16.
    pub const WEIGHTS: [u32; 5] = [1, 4, 6, 4, 1];

    /// Draws a Julia set as pixels for [`grey`], `step` apart in the complex plane.
    #[kernel]
    pub fn render(pixels: &mut [u32], width: usize, height: usize, step: f32) {
        let (col, row) = (global_idx().x, global_idx().y);
        if col >= width || row >= height {
            return;
        }
        let mut x = (col as f32 - 0.5 * width as f32) * step;
        let mut y = (row as f32 - 0.5 * height as f32) * step;
        let mut count = 0u32;
        while count < 63 && x * x + y * y <= 4.0 {
            let next = x * x - y * y - 0.123;
            y = 2.0 * x * y + 0.745;
            x = next;
            count += 1;
        }
        let (red, green, blue) = (count * 4, count % 2 * 128 + count * 2, 255 - count * 4);
        pixels[row * width + col] = red | (green << 8) | (blue << 16) | (255 << 24);
    }

    /// The brightness of an RGBA pixel whose low byte is red. What is transparent shows a mid
    /// grey, against which both black and white shapes have an outline.
    pub fn brightness(pixel: u32) -> u8 {
        let (red, green, blue) = (pixel & 255, (pixel >> 8) & 255, (pixel >> 16) & 255);
        let alpha = pixel >> 24;
        let luma = (77 * red + 150 * green + 29 * blue + 128) >> 8;
        ((luma * alpha + 128 * (255 - alpha) + 127) / 255) as u8
    }

    #[kernel]
    pub fn grey(out: &mut [u8], pixels: &[u32]) {
        let i = global_idx().x;
        if i < out.len() {
            out[i] = brightness(pixels[i]);
        }
    }

    /// A 5 by 5 Gaussian blur, as one pass along rows and one along columns of a shared tile.
    /// Pixels beyond the picture repeat its border.
    #[kernel(block = (WIDE, HIGH))]
    pub fn blur(out: &mut [u8], input: &[u8], width: usize, height: usize) {
        let mut tile = shared::<[[u32; WIDE + 2 * RADIUS]; HIGH + 2 * RADIUS]>();
        let mut sums = shared::<[[u32; WIDE]; HIGH + 2 * RADIUS]>();
        let (x, y) = (thread_idx().x, thread_idx().y);
        let (left, top) = (block_idx().x * WIDE, block_idx().y * HIGH);

        for v in (y..HIGH + 2 * RADIUS).step_by(HIGH) {
            let row = (top + v).saturating_sub(RADIUS).min(height - 1);
            for u in (x..WIDE + 2 * RADIUS).step_by(WIDE) {
                let col = (left + u).saturating_sub(RADIUS).min(width - 1);
                tile[v][u] = input[row * width + col] as u32;
            }
        }
        sync_threads();
        for v in (y..HIGH + 2 * RADIUS).step_by(HIGH) {
            let mut sum = 0;
            for k in 0..WEIGHTS.len() {
                sum += WEIGHTS[k] * tile[v][x + k];
            }
            sums[v][x] = sum;
        }
        sync_threads();
        let mut sum = 0;
        for k in 0..WEIGHTS.len() {
            sum += WEIGHTS[k] * sums[y + k][x];
        }
        if left + x < width && top + y < height {
            out[(top + y) * width + left + x] = ((sum + 128) >> 8) as u8;
        }
    }

    /// The strength of the Sobel gradient at a pixel, or zero on the border.
    pub fn gradient(input: &[u8], width: usize, height: usize, col: usize, row: usize) -> u8 {
        if col == 0 || row == 0 || col + 1 >= width || row + 1 >= height {
            return 0;
        }
        let i = row * width + col;
        let falling = input[i + width + 1] as i32 - input[i - width - 1] as i32;
        let rising = input[i - width + 1] as i32 - input[i + width - 1] as i32;
        let across = input[i + 1] as i32 - input[i - 1] as i32;
        let down = input[i + width] as i32 - input[i - width] as i32;
        let (dx, dy) = ((falling + rising + 2 * across).abs(), (falling - rising + 2 * down).abs());
        // Within 7% of the length of (dx, dy), with no square root for devices to round.
        let length = dx.max(dy) + ((3 * dx.min(dy)) >> 3);
        (length >> 1).min(255) as u8
    }

    #[kernel(block = (64, 4))]
    pub fn sobel(out: &mut [u8], input: &[u8], width: usize, height: usize) {
        let (col, row) = (global_idx().x, global_idx().y);
        if col < width && row < height {
            out[row * width + col] = gradient(input, width, height, col, row);
        }
    }

    /// The variance between the dark pixels and the others, in fixed point, from the number and
    /// the summed values of the dark ones and of all.
    pub fn separation(dark: u64, dark_sum: u64, all: u64, all_sum: u64) -> u64 {
        if dark == 0 || dark == all {
            return 0;
        }
        let gap = ((all_sum - dark_sum) << 8) / (all - dark) - (dark_sum << 8) / dark;
        let share = (dark << 24) / all;
        gap * gap * ((share * ((1 << 24) - share)) >> 18)
    }

    /// Otsu's method: each thread tries one level, and the lowest that separates best wins.
    #[kernel(block = 256)]
    pub fn otsu(level: &mut [u8], bins: &[u32]) {
        let t = thread_idx().x;
        let count = bins[t] as u64;
        let sum = count * t as u64;
        let (dark, dark_sum) = (block_exclusive_sum(count) + count, block_exclusive_sum(sum) + sum);
        let score = separation(dark, dark_sum, block_sum(count), block_sum(sum));
        let best = block_max(score);
        let winner = block_min(if score == best { t as u32 } else { 255 });
        if t == 0 {
            level[0] = winner as u8;
        }
    }

    #[kernel]
    pub fn threshold(pixels: &mut [u8], level: &[u8]) {
        let i = global_idx().x;
        if i < pixels.len() {
            pixels[i] = if pixels[i] > level[0] { 255 } else { 0 };
        }
    }
}
