KERNEL fdtd(OUT(float) hx, OUT(float) hy, OUT(float) hz, IN(float) ex, IN(float) ey, IN(float) ez,
            float c, uint side) {
    int x = global_x, y = global_y, z = global_z, n = side;
    if (x < n - 1 && y < n - 1 && z < n - 1) {
        int i = (z * n + y) * n + x;
        hx[i] += c * ((ey[i + n * n] - ey[i]) - (ez[i + n] - ez[i]));
        hy[i] += c * ((ez[i + 1] - ez[i]) - (ex[i + n * n] - ex[i]));
        hz[i] += c * ((ex[i + n] - ex[i]) - (ey[i + 1] - ey[i]));
    }
}
