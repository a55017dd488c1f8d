KERNEL doitgen(OUT(double) out, IN(double) tensor, IN(double) basis, int nq, int np) {
    int p = global_x, q = global_y, r = global_z;
    if (p < np && q < nq) {
        double sum = 0.0;
        for (int s = 0; s < np; s++) sum += tensor[(r * nq + q) * np + s] * basis[s * np + p];
        out[(r * nq + q) * np + p] = sum;
    }
}
