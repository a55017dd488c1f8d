#define HALF 256

KERNEL_OF(HALF, 1) fft(OUT(float2) out, IN(float2) x, IN(float2) twiddles) {
    SHARED float2 tile[2 * HALF];
    int t = thread_x, i = block_x * 2 * HALF + t;
    float2 a = x[i], b = x[i + HALF];
    for (int pass = 0; pass < 9; pass++) {
        int span = 1 << pass, k = t & (span - 1);
        float2 w = twiddles[k << (8 - pass)];
        float re = b.x * w.x - b.y * w.y, im = b.x * w.y + b.y * w.x;
        float2 sum = {a.x + re, a.y + im}, difference = {a.x - re, a.y - im};
        tile[2 * t - k] = sum;
        tile[2 * t - k + span] = difference;
        sync_threads();
        a = tile[t];
        b = tile[t + HALF];
        sync_threads();
    }
    out[i] = a;
    out[i + HALF] = b;
}
