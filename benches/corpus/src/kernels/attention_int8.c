#define HEAD 128
#define MAX_TOKENS 2048

KERNEL_OF(HEAD, 1) attention_int8(OUT(float) out, IN(float) q, IN(schar) k, IN(schar) v,
                                  IN(float) k_scales, IN(float) v_scales, uint tokens) {
    COLLECTIVES(HEAD);
    SHARED float query[HEAD], weights[MAX_TOKENS];
    int t = thread_x, first = block_x * tokens;
    query[t] = q[global_x];
    sync_threads();
    float top = -3.4028235e38f;
    for (int j = t; j < tokens; j += HEAD) {
        float score = 0.0f;
        for (int d = 0; d < HEAD; d++) score = fma(query[d], (float)k[(first + j) * HEAD + d], score);
        weights[j] = score * k_scales[first + j];
        top = fmax(top, weights[j]);
    }
    top = block_max(top);
    float total = 0.0f;
    for (int j = t; j < tokens; j += HEAD) {
        float e = exp(weights[j] - top);
        weights[j] = e * v_scales[first + j];
        total += e;
    }
    total = block_sum(total);
    sync_threads();
    float sum = 0.0f;
    for (int j = 0; j < tokens; j++) sum = fma(weights[j], (float)v[(first + j) * HEAD + t], sum);
    out[global_x] = sum / total;
}
