typedef struct {
    uchar channel[4];
} Pixel;

KERNEL_OF(16, 16) bilateral(OUT(Pixel) out, IN(Pixel) picture, IN(float) by_offset, IN(float) by_colour,
                            int radius, int w, int h) {
    int x = global_x, y = global_y;
    if (x >= w || y >= h) return;
    Pixel centre = picture[y * w + x];
    float sums[3] = {0.0f, 0.0f, 0.0f}, total = 0.0f;
    for (int dy = -radius; dy <= radius; dy++) {
        int row = clamp(y + dy, 0, h - 1) * w;
        for (int dx = -radius; dx <= radius; dx++) {
            Pixel pixel = picture[row + clamp(x + dx, 0, w - 1)];
            int gap = 0;
#pragma unroll
            for (int c = 0; c < 3; c++) gap += abs((int)pixel.channel[c] - (int)centre.channel[c]);
            float weight = by_offset[dy + radius] * by_offset[dx + radius] * by_colour[gap];
#pragma unroll
            for (int c = 0; c < 3; c++) sums[c] += weight * pixel.channel[c];
            total += weight;
        }
    }
    Pixel result = centre;
#pragma unroll
    for (int c = 0; c < 3; c++) result.channel[c] = (uchar)(sums[c] / total + 0.5f);
    out[y * w + x] = result;
}
