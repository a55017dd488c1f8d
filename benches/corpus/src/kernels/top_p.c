#define THREADS 256
#define ROUNDS 12

KERNEL_OF(THREADS, 1) top_p(OUT(float) kept, IN(float) probabilities, uint vocabulary, float wanted) {
    COLLECTIVES(THREADS);
    int t = thread_x, n = vocabulary, start = block_x * n;
    float largest = 0.0f;
    for (int j = t; j < n; j += THREADS) largest = fmax(largest, probabilities[start + j]);
    float low = 0.0f, high = block_max(largest), total = 1.0f;
    for (int r = 0; r < ROUNDS; r++) {
        float cut = 0.5f * (low + high), mass = 0.0f;
        for (int j = t; j < n; j += THREADS) {
            float p = probabilities[start + j];
            if (p > cut) mass += p;
        }
        mass = block_sum(mass);
        if (mass >= wanted) low = cut, total = mass;
        else high = cut;
    }
    float scale = 1.0f / total;
    for (int j = t; j < n; j += THREADS) {
        float p = probabilities[start + j];
        kept[start + j] = p > low ? p * scale : 0.0f;
    }
}
