KERNEL_OF(16, 16) filter_5x5(OUT(float) out, IN(float) image, IN(float) weights, int width, int height) {
    int x = global_x, y = global_y;
    if (x >= width || y >= height) return;
    float sum = 0.0f;
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            int row = clamp(y + dy, 0, height - 1), column = clamp(x + dx, 0, width - 1);
            sum = fma(weights[(dy + 2) * 5 + dx + 2], image[row * width + column], sum);
        }
    }
    out[y * width + x] = sum;
}
