#define THREADS 256

KERNEL_OF(THREADS, 1) rms_quantize(OUT(schar) out, OUT(float) scales, IN(float) x, IN(float) gains,
                                   uint width) {
    COLLECTIVES(THREADS);
    int t = thread_x, w = width, row = block_x * w;
    float squares = 0.0f, peak = 1e-12f;
    for (int i = t; i < w; i += THREADS) {
        float value = x[row + i];
        squares += value * value;
        peak = fmax(peak, fabs(value * gains[i]));
    }
    squares = block_sum(squares);
    peak = block_max(peak);
    if (t == 0) scales[block_x] = peak / (127.0f * sqrt(squares / w + 1e-6f));
    float stretch = 127.0f / peak;
    for (int i = t; i < w; i += THREADS) out[row + i] = (int)rint(x[row + i] * gains[i] * stretch);
}
