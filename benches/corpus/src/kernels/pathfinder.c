KERNEL_OF(256, 1) pathfinder(OUT(int) out, IN(int) first, IN(int) wall, int columns, int rows) {
    SHARED int costs[256];
    int t = thread_x, x = block_x * (256 - 2 * rows) - rows + t;
    bool inside = x >= 0 && x < columns;
    int cost = inside ? first[x] : 1 << 30;
    costs[t] = cost;
    sync_threads();
    for (int row = 0; row < rows; row++) {
        if (inside && t > row && t < 255 - row)
            cost = min(min(costs[t - 1], cost), costs[t + 1]) + wall[row * columns + x];
        sync_threads();
        costs[t] = cost;
        sync_threads();
    }
    if (inside && t >= rows && t < 256 - rows) out[x] = cost;
}
