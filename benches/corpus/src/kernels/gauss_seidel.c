KERNEL_OF(128, 1) gauss_seidel(OUT(double) x, IN(int) rows, IN(int) columns, IN(double) values,
                               IN(double) diagonal, IN(double) b, int count, int width) {
    int i = global_x;
    if (i >= count) return;
    int row = rows[i];
    double sum = b[row];
    for (int k = 0; k < width; k++) {
        int at = k * count + i, column = columns[at];
        if (column >= 0) sum -= values[at] * x[column];
    }
    x[row] = sum / diagonal[row];
}
