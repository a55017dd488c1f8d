KERNEL_OF(128, 1) spmv(OUT(float) y, IN(uint) starts, IN(uint) columns, IN(float) a, IN(float) x, uint n) {
    int row = global_x;
    if (row < n) {
        float sum = 0.0f;
        for (int e = starts[row], end = starts[row + 1]; e < end; e++) sum += a[e] * x[columns[e]];
        y[row] = sum;
    }
}
