#define HEAD 64
#define KEYS 32

KERNEL_OF(64, 1) flash_attention(OUT(float) out, IN(float) q, IN(float) k, IN(float) v, uint tokens) {
    SHARED float keys[KEYS][HEAD], values[KEYS][HEAD];
    int t = thread_x, base = block_y * tokens * HEAD, row = base + global_x * HEAD;
    float query[HEAD], acc[HEAD] = {0.0f};
    #pragma unroll
    for (int d = 0; d < HEAD; d++) query[d] = q[row + d] * 0.125f;
    float top = -1e30f, total = 0.0f;
    for (int start = 0; start < tokens; start += KEYS) {
        for (int j = 0; j < KEYS; j++) {
            keys[j][t] = k[base + (start + j) * HEAD + t];
            values[j][t] = v[base + (start + j) * HEAD + t];
        }
        sync_threads();
        float scores[KEYS], new_top = top;
        for (int j = 0; j < KEYS; j++) {
            float score = 0.0f;
            #pragma unroll
            for (int d = 0; d < HEAD; d++) score = fma(query[d], keys[j][d], score);
            scores[j] = score;
            new_top = fmax(new_top, score);
        }
        float rescale = exp(top - new_top);
        total *= rescale;
        #pragma unroll
        for (int d = 0; d < HEAD; d++) acc[d] *= rescale;
        for (int j = 0; j < KEYS; j++) {
            float weight = exp(scores[j] - new_top);
            total += weight;
            #pragma unroll
            for (int d = 0; d < HEAD; d++) acc[d] = fma(weight, values[j][d], acc[d]);
        }
        top = new_top;
        sync_threads();
    }
    #pragma unroll
    for (int d = 0; d < HEAD; d++) out[row + d] = acc[d] / total;
}
