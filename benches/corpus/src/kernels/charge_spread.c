#define ORDER 4
#define UNIT 1048576.0f

HELPER int spline(float coordinate, float* w) {
    float cell = floor(coordinate), u = coordinate - cell;
    w[0] = 1.0f - u;
    w[1] = u;
#pragma unroll
    for (int k = 2; k < ORDER; k++) {
        float share = 1.0f / k;
        w[k] = share * u * w[k - 1];
        for (int j = k - 1; j > 0; j--) w[j] = share * ((u + (k - j)) * w[j - 1] + ((j + 1) - u) * w[j]);
        w[0] *= share * (1.0f - u);
    }
    return (int)cell;
}

HELPER int wrap(int i, int side) { return i >= side ? i - side : i; }

KERNEL_OF(128, 1) charge_spread(OUT(int) grid, IN(float4) atoms, int side, float scale, uint n) {
    for (int i = global_x; i < n; i += grid_dim_x * block_dim_x) {
        float4 atom = atoms[i];
        float wx[ORDER], wy[ORDER], wz[ORDER];
        int x0 = spline(atom.x * scale, wx), y0 = spline(atom.y * scale, wy), z0 = spline(atom.z * scale, wz);
        for (int dz = 0; dz < ORDER; dz++) {
            int z = wrap(z0 + dz, side);
            for (int dy = 0; dy < ORDER; dy++) {
                int row = (z * side + wrap(y0 + dy, side)) * side;
                float charge = atom.w * UNIT * wz[dz] * wy[dy];
                for (int dx = 0; dx < ORDER; dx++)
                    atomic_add(&grid[row + wrap(x0 + dx, side)], (int)(charge * wx[dx]));
            }
        }
    }
}
