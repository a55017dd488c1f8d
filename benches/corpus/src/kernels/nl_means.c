#define PATCH 1

HELPER float pixel(IN(float) image, int width, int height, int x, int y) {
    return image[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
}

KERNEL nl_means(OUT(float) out, IN(float) image, int width, int height, int reach, float falloff) {
    int x = global_x, y = global_y;
    if (x >= width || y >= height) return;
    float sum = 0.0f, weights = 0.0f;
    for (int v = y - reach; v <= y + reach; v++) {
        for (int u = x - reach; u <= x + reach; u++) {
            float unlike = 0.0f;
#pragma unroll
            for (int dy = -PATCH; dy <= PATCH; dy++) {
#pragma unroll
                for (int dx = -PATCH; dx <= PATCH; dx++) {
                    float gap = pixel(image, width, height, x + dx, y + dy) - pixel(image, width, height, u + dx, v + dy);
                    unlike += gap * gap;
                }
            }
            float weight = exp(-unlike * falloff);
            sum += weight * pixel(image, width, height, u, v);
            weights += weight;
        }
    }
    out[y * width + x] = sum / weights;
}
