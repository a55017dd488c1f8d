#define THREADS 128

#ifdef __OPENCL_VERSION__
#define widen(bits) as_float((uint)(bits) << 16)
#else
#define widen(bits) __uint_as_float((uint)(bits) << 16)
#endif

KERNEL_OF(THREADS, 1) swiglu(OUT(float) hidden, IN(ushort) gate, IN(ushort) up, IN(float) x, uint width) {
    COLLECTIVES(THREADS);
    int row = block_x, w = width, start = row * w;
    float g = 0.0f, u = 0.0f;
    for (int k = 2 * thread_x; k < w; k += 2 * THREADS) {
        g += widen(gate[start + k]) * x[k] + widen(gate[start + k + 1]) * x[k + 1];
        u += widen(up[start + k]) * x[k] + widen(up[start + k + 1]) * x[k + 1];
    }
    g = block_sum(g);
    u = block_sum(u);
    if (thread_x == 0) hidden[row] = u * g / (1.0f + exp(-g));
}
