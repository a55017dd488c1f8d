#define LEN 1024
#define FRAC_1_SQRT_2 0.70710678f

KERNEL_OF(LEN / 2, 1) haar_wavelet(OUT(float) out, IN(float) signal) {
    SHARED float smooth[LEN];
    int t = thread_x, base = block_x * LEN;
    smooth[t] = signal[base + t];
    smooth[t + LEN / 2] = signal[base + t + LEN / 2];
    sync_threads();
    for (int active = LEN / 2, gap = 1; active > 0; active /= 2, gap *= 2) {
        if (t < active) {
            int at = 2 * gap * t;
            float a = smooth[at], b = smooth[at + gap];
            out[base + active + t] = (a - b) * FRAC_1_SQRT_2;
            smooth[at] = (a + b) * FRAC_1_SQRT_2;
        }
        sync_threads();
    }
    if (t == 0) out[base] = smooth[0];
}
