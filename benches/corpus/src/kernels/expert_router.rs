//! Picks each token's four best experts, and weighs them by a softmax of their scores.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const K: usize = 4;

    #[kernel]
    pub fn expert_router(
        chosen: &mut [u16],
        weights: &mut [f32],
        logits: &[f32],
        experts: u32,
        tokens: u32,
    ) {
        let (token, experts) = (global_idx().x, experts as usize);
        if token >= tokens as usize {
            return;
        }
        let (mut best, mut ids) = ([f32::MIN; K], [0u16; K]);
        for (expert, &logit) in logits[token * experts..][..experts].iter().enumerate() {
            if logit > best[K - 1] {
                best[K - 1] = logit;
                ids[K - 1] = expert as u16;
                for k in (1..K).rev() {
                    if best[k] > best[k - 1] {
                        best.swap(k, k - 1);
                        ids.swap(k, k - 1);
                    }
                }
            }
        }
        let (top, mut total) = (best[0], 0.0);
        for score in &mut best {
            *score = (*score - top).exp();
            total += *score;
        }
        for k in 0..K {
            chosen[token * K + k] = ids[k];
            weights[token * K + k] = best[k] / total;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (tokens, experts) = size.pick((100_000, 64), (200, 24));
    let (logits, picks) = (Random::new(1).bells(tokens * experts), tokens * device::K);
    let inputs = (Out(picks), Out(picks), logits, experts as u32, tokens as u32);
    Workload::new(device::expert_router(), Dims::cover(tokens).block(128), inputs).approximate()
}
