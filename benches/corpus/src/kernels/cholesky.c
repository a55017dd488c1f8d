#define N 6

typedef struct {
    float at[N];
} Vector;

typedef struct {
    float at[N][N];
} Matrix;

KERNEL_OF(64, 1) cholesky(OUT(Vector) out, IN(Matrix) matrices, IN(Vector) rhs, uint n) {
    int s = global_x;
    if (s >= n) return;
    float l[N][N], x[N];
#pragma unroll
    for (int i = 0; i < N; i++) {
#pragma unroll
        for (int j = 0; j <= i; j++) {
            float rest = matrices[s].at[i][j];
#pragma unroll
            for (int k = 0; k < j; k++) rest -= l[i][k] * l[j][k];
            l[i][j] = i == j ? sqrt(rest) : rest / l[j][j];
        }
    }
#pragma unroll
    for (int i = 0; i < N; i++) {
        x[i] = rhs[s].at[i];
#pragma unroll
        for (int k = 0; k < i; k++) x[i] -= l[i][k] * x[k];
        x[i] /= l[i][i];
    }
#pragma unroll
    for (int i = N - 1; i >= 0; i--) {
#pragma unroll
        for (int k = i + 1; k < N; k++) x[i] -= l[k][i] * x[k];
        x[i] /= l[i][i];
    }
#pragma unroll
    for (int i = 0; i < N; i++) out[s].at[i] = x[i];
}
