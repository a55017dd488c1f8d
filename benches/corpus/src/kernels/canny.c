#define W 32
#define H 8
#define PITCH (W + 4)

HELPER void sobel(IN_SHARED(uchar) tile, int x, int y, int* gx, int* gy) {
    IN_SHARED(uchar) p = tile + y * PITCH + x;
    *gx = (p[2] - p[0]) + 2 * (p[PITCH + 2] - p[PITCH]) + (p[2 * PITCH + 2] - p[2 * PITCH]);
    *gy = (p[2 * PITCH] - p[0]) + 2 * (p[2 * PITCH + 1] - p[1]) + (p[2 * PITCH + 2] - p[2]);
}

KERNEL_OF(W, H) canny(OUT(uchar) edges, IN(uchar) image, uint columns, uint rows, int low, int high) {
    SHARED uchar tile[(H + 4) * PITCH];
    SHARED int strength[H + 2][W + 2];
    int width = columns, height = rows, tx = thread_x, ty = thread_y;
    int left = block_x * W, top = block_y * H, gx, gy;
    for (int k = ty * W + tx; k < PITCH * (H + 4); k += W * H) {
        int x = clamp(left + k % PITCH - 2, 0, width - 1), y = clamp(top + k / PITCH - 2, 0, height - 1);
        tile[k] = image[y * width + x];
    }
    sync_threads();
    for (int k = ty * W + tx; k < (W + 2) * (H + 2); k += W * H) {
        int row = k / (W + 2), column = k % (W + 2);
        sobel(tile, column, row, &gx, &gy);
        strength[row][column] = abs(gx) + abs(gy);
    }
    sync_threads();
    if (left + tx >= width || top + ty >= height) return;
    int x = tx + 1, y = ty + 1, here = strength[y][x], kind = 0;
    if (here > low) {
        sobel(tile, x, y, &gx, &gy);
        int ax = abs(gx), ay = abs(gy), before, after;
        if (ay * 128 < ax * 53) before = strength[y][x - 1], after = strength[y][x + 1];
        else if (ax * 128 < ay * 53) before = strength[y - 1][x], after = strength[y + 1][x];
        else if ((gx < 0) == (gy < 0)) before = strength[y - 1][x - 1], after = strength[y + 1][x + 1];
        else before = strength[y - 1][x + 1], after = strength[y + 1][x - 1];
        if (here > before && here >= after) kind = here > high ? 2 : 1;
    }
    edges[(top + ty) * width + left + tx] = kind;
}
