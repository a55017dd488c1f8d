KERNEL matvec_rows(OUT(float) y, IN(float) a, IN(float) x, uint rows, uint columns) {
    int row = global_x;
    if (row < rows) {
        float sum = 0.0f;
        for (int j = 0; j < columns; j++) sum += a[row * columns + j] * x[j];
        y[row] = sum;
    }
}
