export void filter_5x5(uniform int begin, uniform int end, uniform float out[],
                       const uniform float image[], const uniform float weights[],
                       uniform int width, uniform int height) {
    for (uniform int y = begin; y < end; y++) {
        foreach (x = 0 ... width) {
            float sum = 0.0f;
            for (uniform int dy = -2; dy <= 2; dy++) {
                uniform int row = clamp(y + dy, 0, height - 1);
                for (uniform int dx = -2; dx <= 2; dx++) {
                    int column = clamp(x + dx, 0, width - 1);
                    sum += weights[(dy + 2) * 5 + dx + 2] * image[row * width + column];
                }
            }
            out[y * width + x] = sum;
        }
    }
}
