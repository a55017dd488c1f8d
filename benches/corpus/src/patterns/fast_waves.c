KERNEL fast_waves(OUT(float) out, IN(float) sources, uint n, uint count) {
    int i = global_x;
    if (i >= n) return;
    float x = (float)i / (float)n, sum = 0.0f;
    for (int s = 0; s < (int)count; s++) {
        float offset = x - sources[s], distance = sqrt(offset * offset + 0.1f);
        sum += sin(distance * 2.0f) / (1.0f + distance);
    }
    out[i] = sum;
}
