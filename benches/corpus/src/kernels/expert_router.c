#define K 4

KERNEL expert_router(OUT(ushort) chosen, OUT(float) weights, IN(float) logits, uint expert_count, uint tokens) {
    int token = global_x, experts = expert_count;
    if (token >= (int)tokens) return;
    float best[K];
    ushort ids[K];
#pragma unroll
    for (int k = 0; k < K; k++) {
        best[k] = -3.40282347e38f;
        ids[k] = 0;
    }
    for (int expert = 0; expert < experts; expert++) {
        float logit = logits[token * experts + expert];
        if (logit > best[K - 1]) {
            best[K - 1] = logit;
            ids[K - 1] = expert;
#pragma unroll
            for (int k = K - 1; k > 0; k--) {
                if (best[k] > best[k - 1]) {
                    float score = best[k];
                    best[k] = best[k - 1];
                    best[k - 1] = score;
                    ushort id = ids[k];
                    ids[k] = ids[k - 1];
                    ids[k - 1] = id;
                }
            }
        }
    }
    float top = best[0], total = 0.0f;
#pragma unroll
    for (int k = 0; k < K; k++) {
        best[k] = exp(best[k] - top);
        total += best[k];
    }
#pragma unroll
    for (int k = 0; k < K; k++) {
        chosen[token * K + k] = ids[k];
        weights[token * K + k] = best[k] / total;
    }
}
