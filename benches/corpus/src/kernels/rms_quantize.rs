//! Normalises each token's activations by their root mean square, and rounds them to 8 bits and a scale.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const THREADS: usize = 256;

    #[kernel(block = THREADS)]
    pub fn rms_quantize(out: &mut [i8], scales: &mut [f32], x: &[f32], gains: &[f32], width: u32) {
        let (token, t, width) = (block_idx().x, thread_idx().x, width as usize);
        let row = &x[token * width..(token + 1) * width];
        let (mut squares, mut peak) = (0.0f32, 1e-12f32);
        for i in (t..width).step_by(THREADS) {
            squares += row[i] * row[i];
            peak = peak.max((row[i] * gains[i]).abs());
        }
        let squares = block_sum(squares);
        let peak = block_max(peak);
        if t == 0 {
            scales[token] = peak / (127.0 * (squares / width as f32 + 1e-6).sqrt());
        }
        let stretch = 127.0 / peak;
        for i in (t..width).step_by(THREADS) {
            out[token * width + i] = (row[i] * gains[i] * stretch).round_ties_even() as i8;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (tokens, width)) = (Random::new(1), size.pick((1536, 4096), (3, 600)));
    let (x, gains) = (random.bells(tokens * width), random.floats(width, 0.5..1.5));
    let inputs = (Out(tokens * width), Out(tokens), x, gains, width as u32);
    Workload::new(device::rms_quantize(), Dims::grid(tokens).block(device::THREADS), inputs)
}
