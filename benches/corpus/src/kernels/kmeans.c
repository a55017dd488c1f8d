KERNEL_OF(256, 1) kmeans(OUT(uint) labels, IN(float) points, IN(float) centres, uint n, uint k, uint dims) {
    int i = global_x;
    if (i >= n) return;
    int best = 0;
    float nearest = 3.4028235e38f;
    for (int c = 0; c < k; c++) {
        float distance = 0.0f;
        for (int d = 0; d < dims; d++) {
            float gap = points[i * dims + d] - centres[c * dims + d];
            distance = fma(gap, gap, distance);
        }
        if (distance < nearest) {
            nearest = distance;
            best = c;
        }
    }
    labels[i] = best;
}
