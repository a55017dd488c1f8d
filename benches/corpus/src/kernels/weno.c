HELPER float square(float x) { return x * x; }

HELPER float blend(float a, float b, float c, float d, float e) {
    float rough0 = 13.0f / 12.0f * square(a - 2.0f * b + c) + 0.25f * square(a - 4.0f * b + 3.0f * c);
    float rough1 = 13.0f / 12.0f * square(b - 2.0f * c + d) + 0.25f * square(b - d);
    float rough2 = 13.0f / 12.0f * square(c - 2.0f * d + e) + 0.25f * square(3.0f * c - 4.0f * d + e);
    float w0 = 0.1f / square(rough0 + 1e-6f);
    float w1 = 0.6f / square(rough1 + 1e-6f);
    float w2 = 0.3f / square(rough2 + 1e-6f);
    float sum = w0 * (2.0f * a - 7.0f * b + 11.0f * c) + w1 * (5.0f * c - b + 2.0f * d) +
                w2 * (2.0f * c + 5.0f * d - e);
    return sum / (6.0f * (w0 + w1 + w2));
}

HELPER float slope(const float* line, float speed) {
    float gaps[5];
#pragma unroll
    for (int k = 0; k < 5; k++) gaps[k] = speed > 0.0f ? line[k + 1] - line[k] : line[6 - k] - line[5 - k];
    return blend(gaps[0], gaps[1], gaps[2], gaps[3], gaps[4]);
}

KERNEL_OF(32, 8) weno(OUT(float) next, IN(float) level, IN(float2) flow, int width, int height, float dt) {
    int x = global_x, y = global_y;
    if (x >= width || y >= height) return;
    float across[7], down[7];
#pragma unroll
    for (int k = -3; k <= 3; k++) {
        across[k + 3] = level[y * width + clamp(x + k, 0, width - 1)];
        down[k + 3] = level[clamp(y + k, 0, height - 1) * width + x];
    }
    int i = y * width + x;
    float2 v = flow[i];
    next[i] = across[3] - dt * (v.x * slope(across, v.x) + v.y * slope(down, v.y));
}
