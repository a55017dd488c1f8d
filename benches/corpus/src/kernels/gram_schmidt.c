KERNEL gram_schmidt(OUT(double) a, OUT(double) r, IN(double) q, int rows, int columns, int k) {
    int j = global_x;
    if (j > k && j < columns) {
        double share = 0.0;
        for (int i = 0; i < rows; i++) share += q[i] * a[i * columns + j];
        r[j] = share;
        for (int i = 0; i < rows; i++) a[i * columns + j] -= q[i] * share;
    }
}
