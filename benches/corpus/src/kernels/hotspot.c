KERNEL_OF(16, 16) hotspot(OUT(float) next, IN(float) heat, IN(float) power, uint n) {
    SHARED float tile[18][18];
    int tx = thread_x + 1, ty = thread_y + 1, x = global_x, y = global_y, i = y * n + x;
    float here = heat[i];
    tile[ty][tx] = here;
    if (tx == 1) tile[ty][0] = x > 0 ? heat[i - 1] : here;
    if (tx == 16) tile[ty][17] = x < n - 1 ? heat[i + 1] : here;
    if (ty == 1) tile[0][tx] = y > 0 ? heat[i - (int)n] : here;
    if (ty == 16) tile[17][tx] = y < n - 1 ? heat[i + (int)n] : here;
    sync_threads();
    float across = tile[ty][tx - 1] + tile[ty][tx + 1] - 2.0f * here;
    float down = tile[ty - 1][tx] + tile[ty + 1][tx] - 2.0f * here;
    next[i] = here + 0.5f * (power[i] + 0.2f * across + 0.25f * down + 0.01f * (80.0f - here));
}
