#define Q 3329
#define Q_INVERSE (-3327)

HELPER short montgomery_product(short a, short b) {
    int product = a * b;
    short multiple = (short)((short)product * Q_INVERSE);
    return (product - multiple * Q) >> 16;
}

HELPER short barrett(short a) { return a - ((a * 20159 + (1 << 25)) >> 26) * Q; }

KERNEL_OF(128, 1) ntt(OUT(short) polynomials, IN(short) roots) {
    SHARED short c[256];
    int t = thread_x, base = block_x * 256;
    c[t] = polynomials[base + t];
    c[t + 128] = polynomials[base + t + 128];
    sync_threads();
#pragma unroll
    for (int span = 128; span >= 2; span /= 2) {
        int group = t / span, i = 2 * span * group + t % span;
        short twisted = montgomery_product(roots[128 / span + group], c[i + span]);
        c[i + span] = c[i] - twisted;
        c[i] += twisted;
        sync_threads();
    }
    polynomials[base + t] = barrett(c[t]);
    polynomials[base + t + 128] = barrett(c[t + 128]);
}
