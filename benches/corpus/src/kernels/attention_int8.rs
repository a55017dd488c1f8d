//! One token's attention to an 8-bit cache of keys and values, with a block for each head.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const HEAD: usize = 128;
    const MAX_TOKENS: usize = 2048;

    #[kernel(block = HEAD)]
    pub fn attention_int8(
        out: &mut [f32],
        q: &[f32],
        k: &[i8],
        v: &[i8],
        k_scales: &[f32],
        v_scales: &[f32],
        tokens: u32,
    ) {
        let mut query = shared::<[f32; HEAD]>();
        let mut weights = shared::<[f32; MAX_TOKENS]>();
        let (t, tokens) = (thread_idx().x, tokens as usize);
        let first = block_idx().x * tokens;
        query[t] = q[global_idx().x];
        sync_threads();
        let mut top = f32::MIN;
        for j in (t..tokens).step_by(HEAD) {
            let mut score = 0.0f32;
            for d in 0..HEAD {
                score = query[d].mul_add(k[(first + j) * HEAD + d] as f32, score);
            }
            weights[j] = score * k_scales[first + j];
            top = top.max(weights[j]);
        }
        let top = block_max(top);
        let mut total = 0.0f32;
        for j in (t..tokens).step_by(HEAD) {
            let e = (weights[j] - top).exp();
            weights[j] = e * v_scales[first + j];
            total += e;
        }
        let total = block_sum(total);
        sync_threads();
        let mut sum = 0.0f32;
        for j in 0..tokens {
            sum = weights[j].mul_add(v[(first + j) * HEAD + t] as f32, sum);
        }
        out[global_idx().x] = sum / total;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (heads, tokens)) = (Random::new(1), size.pick((64, 1000), (2, 140)));
    let (len, rows) = (heads * device::HEAD, heads * tokens);
    let [k, v] = [(); 2].map(|()| random.many(len * tokens, |random| (40.0 * random.bell()) as i8));
    let [k_scales, v_scales] = [0.002..0.003, 0.02..0.03].map(|range| random.floats(rows, range));
    let inputs = (Out(len), random.bells(len), k, v, k_scales, v_scales, tokens as u32);
    Workload::new(device::attention_int8(), Dims::grid(heads).block(device::HEAD), inputs)
        .approximate()
}
