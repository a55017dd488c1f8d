KERNEL spmm(OUT(float) out, IN(uint) starts, IN(uint) columns, IN(float) values, IN(float) dense,
            uint rows, uint width) {
    int feature = global_x, row = global_y, w = width;
    if (row >= (int)rows || feature >= w) return;
    float sum = 0.0f;
    for (int e = starts[row], end = starts[row + 1]; e < end; e++)
        sum += values[e] * dense[(int)columns[e] * w + feature];
    out[row * w + feature] = sum;
}
