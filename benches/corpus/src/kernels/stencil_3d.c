KERNEL_OF(32, 4) stencil_3d(OUT(float) out, IN(float) u, uint nx, uint ny, uint nz) {
    int x = global_x, y = global_y, row = nx;
    if (x == 0 || y == 0 || x >= nx - 1 || y >= ny - 1) return;
    int plane = nx * ny, i = y * row + x;
    float below = u[i], here = u[i + plane];
    for (int z = 1; z < nz - 1; z++) {
        i += plane;
        float above = u[i + plane];
        out[i] = 0.1f * (below + above + u[i - 1] + u[i + 1] + u[i - row] + u[i + row]) + 0.4f * here;
        below = here;
        here = above;
    }
}
