KERNEL_OF(256, 1) softmax(OUT(float) out, IN(float) x, uint columns) {
    COLLECTIVES(256);
    int t = thread_x, row = block_x * columns;
    float top = -3.4028235e38f;
    for (int j = t; j < columns; j += 256) top = fmax(top, x[row + j]);
    top = block_max(top);
    float sum = 0.0f;
    for (int j = t; j < columns; j += 256) {
        float e = exp(x[row + j] - top);
        out[row + j] = e;
        sum += e;
    }
    float scale = 1.0f / block_sum(sum);
    for (int j = t; j < columns; j += 256) out[row + j] *= scale;
}
