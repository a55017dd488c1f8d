#define N 6

HELPER void exchange(double* p, double* q) {
    double kept = *p;
    *p = *q;
    *q = kept;
}

KERNEL batched_lu(OUT(double) x, IN(double) matrices, IN(double) sides, uint count) {
    int s = global_x, batch = count;
    if (s >= batch) return;
    double a[N][N], b[N];
    for (int r = 0; r < N; r++) {
        for (int c = 0; c < N; c++) a[r][c] = matrices[(r * N + c) * batch + s];
        b[r] = sides[r * batch + s];
    }
#pragma unroll
    for (int k = 0; k < N; k++) {
        int pivot = k;
        for (int r = k + 1; r < N; r++)
            if (fabs(a[r][k]) > fabs(a[pivot][k])) pivot = r;
        if (pivot != k) {
            for (int c = 0; c < N; c++) exchange(&a[k][c], &a[pivot][c]);
            exchange(&b[k], &b[pivot]);
        }
        double inverse = 1.0 / a[k][k];
        for (int r = k + 1; r < N; r++) {
            double factor = a[r][k] * inverse;
            for (int c = k + 1; c < N; c++) a[r][c] -= factor * a[k][c];
            b[r] -= factor * b[k];
        }
    }
#pragma unroll
    for (int r = N - 1; r >= 0; r--) {
        for (int c = r + 1; c < N; c++) b[r] -= a[r][c] * b[c];
        b[r] /= a[r][r];
        x[r * batch + s] = b[r];
    }
}
