//! Attention with an online softmax. A thread keeps one query and its output in registers while
//! the keys and values pass through shared memory.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const HEAD: usize = 64;
    const KEYS: usize = 32;

    #[kernel(block = 64)]
    pub fn flash_attention(out: &mut [f32], q: &[f32], k: &[f32], v: &[f32], tokens: u32) {
        let mut keys = shared::<[[f32; HEAD]; KEYS]>();
        let mut values = shared::<[[f32; HEAD]; KEYS]>();
        let (t, tokens) = (thread_idx().x, tokens as usize);
        let base = block_idx().y * tokens * HEAD;
        let row = base + global_idx().x * HEAD;
        let mut query = [0.0f32; HEAD];
        let mut acc = [0.0f32; HEAD];
        for d in 0..HEAD {
            query[d] = q[row + d] * 0.125;
        }
        let (mut top, mut total) = (-1e30f32, 0.0f32);
        for start in (0..tokens).step_by(KEYS) {
            for j in 0..KEYS {
                keys[j][t] = k[base + (start + j) * HEAD + t];
                values[j][t] = v[base + (start + j) * HEAD + t];
            }
            sync_threads();
            let mut scores = [0.0f32; KEYS];
            let mut new_top = top;
            for j in 0..KEYS {
                let mut score = 0.0f32;
                for d in 0..HEAD {
                    score = query[d].mul_add(keys[j][d], score);
                }
                scores[j] = score;
                new_top = new_top.max(score);
            }
            let rescale = (top - new_top).exp();
            total *= rescale;
            for d in 0..HEAD {
                acc[d] *= rescale;
            }
            for j in 0..KEYS {
                let weight = (scores[j] - new_top).exp();
                total += weight;
                for d in 0..HEAD {
                    acc[d] = weight.mul_add(values[j][d], acc[d]);
                }
            }
            top = new_top;
            sync_threads();
        }
        for d in 0..HEAD {
            out[row + d] = acc[d] / total;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (heads, tokens)) = (Random::new(1), size.pick((4, 384), (2, 64)));
    let len = heads * tokens * device::HEAD;
    let inputs = (Out(len), random.bells(len), random.bells(len), random.bells(len), tokens as u32);
    Workload::new(device::flash_attention(), Dims::cover((tokens, heads)).block(64), inputs)
        .approximate()
}
