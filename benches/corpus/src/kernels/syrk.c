KERNEL syrk(OUT(double) c, IN(double) a, double alpha, double beta, uint rows, uint columns) {
    int j = global_x, i = global_y, n = rows, m = columns;
    if (i < n && j < n) {
        double sum = 0.0;
        for (int k = 0; k < m; k++) sum += a[i * m + k] * a[j * m + k];
        c[i * n + j] = alpha * sum + beta * c[i * n + j];
    }
}
