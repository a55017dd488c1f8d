//! The gated half of a feed-forward layer for one token. A block takes a row of both `bf16` matrices.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    use streamexecutor::half::bf16;

    const THREADS: usize = 128;

    #[kernel(block = THREADS)]
    pub fn swiglu(hidden: &mut [f32], gate: &[bf16], up: &[bf16], x: &[f32], width: u32) {
        let (row, width) = (block_idx().x, width as usize);
        let gate = &gate[row * width..(row + 1) * width];
        let up = &up[row * width..(row + 1) * width];
        let (mut g, mut u) = (0.0f32, 0.0f32);
        let mut k = 2 * thread_idx().x;
        while k < width {
            g += gate[k].to_f32() * x[k] + gate[k + 1].to_f32() * x[k + 1];
            u += up[k].to_f32() * x[k] + up[k + 1].to_f32() * x[k + 1];
            k += 2 * THREADS;
        }
        let (g, u) = (block_sum(g), block_sum(u));
        if thread_idx().x == 0 {
            hidden[row] = u * g / (1.0 + (-g).exp());
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (rows, width)) = (Random::new(1), size.pick((5632, 2048), (8, 320)));
    let weight = |random: &mut Random| streamexecutor::half::bf16::from_f32(0.02 * random.bell());
    let (gate, up) = (random.many(rows * width, weight), random.many(rows * width, weight));
    let inputs = (Out(rows), gate, up, random.bells(width), width as u32);
    Workload::new(device::swiglu(), Dims::grid(rows).block(128), inputs).approximate()
}
