#define AXIS (1.0f / 9.0f)
#define CORNER (1.0f / 36.0f)

TABLE int CX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
TABLE int CY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
TABLE float WEIGHTS[9] = {4.0f / 9.0f, AXIS, AXIS, AXIS, AXIS, CORNER, CORNER, CORNER, CORNER};

KERNEL_OF(64, 2) lattice_boltzmann(OUT(float) next, IN(float) cells, float omega, int nx, int ny) {
    int x = global_x, y = global_y;
    if (x >= nx || y >= ny) return;
    float f[9], density = 0.0f, ux = 0.0f, uy = 0.0f;
    for (int q = 0; q < 9; q++) {
        int from_x = (x - CX[q] + nx) % nx, from_y = (y - CY[q] + ny) % ny;
        f[q] = cells[(q * ny + from_y) * nx + from_x];
        density += f[q];
        ux += CX[q] * f[q];
        uy += CY[q] * f[q];
    }
    ux /= density;
    uy /= density;
    float rest = 1.0f - 1.5f * (ux * ux + uy * uy);
    for (int q = 0; q < 9; q++) {
        float along = CX[q] * ux + CY[q] * uy;
        float settled = WEIGHTS[q] * density * (rest + 3.0f * along + 4.5f * along * along);
        next[(q * ny + y) * nx + x] = f[q] + omega * (settled - f[q]);
    }
}
