KERNEL adi_sweep(OUT(double) v, OUT(double) ratios, IN(double) u, double r, uint width, uint height) {
    int x = global_x, w = width, h = height;
    if (x >= w) return;
    int left = max(x - 1, 0), right = min(x + 1, w - 1);
    double ratio = 0.0, value = 0.0;
    for (int y = 0; y < h; y++) {
        int row = y * w, i = row + x;
        double sides = u[row + left] + u[row + right];
        double known = (1.0 - 2.0 * r) * u[i] + r * sides;
        double scale = 1.0 / (1.0 + 2.0 * r - r * ratio);
        ratio = r * scale;
        value = (known + r * value) * scale;
        ratios[i] = ratio;
        v[i] = value;
    }
    for (int y = h - 2; y >= 0; y--) {
        int i = y * w + x;
        value = v[i] + ratios[i] * value;
        v[i] = value;
    }
}
