KERNEL_OF(128, 1) layer_norm(OUT(float) out, IN(float) x, IN(float) gain, IN(float) bias, uint columns) {
    COLLECTIVES(128);
    int t = thread_x, row = block_x * columns;
    float sum = 0.0f;
    for (int j = t; j < columns; j += block_dim_x) sum += x[row + j];
    float mean = block_sum(sum) / columns;
    float squares = 0.0f;
    for (int j = t; j < columns; j += block_dim_x) {
        float gap = x[row + j] - mean;
        squares += gap * gap;
    }
    float scale = 1.0f / sqrt(block_sum(squares) / columns + 1e-5f);
    for (int j = t; j < columns; j += block_dim_x)
        out[row + j] = (x[row + j] - mean) * scale * gain[j] + bias[j];
}
