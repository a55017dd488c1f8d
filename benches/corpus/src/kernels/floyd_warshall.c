#define TILE 16

KERNEL_OF(TILE, TILE) floyd_warshall(OUT(int) next, OUT(int) via, IN(int) distances, uint n, uint step) {
    SHARED int to_pivot[TILE][TILE];
    SHARED int from_pivot[TILE][TILE];
    int width = n, pivot = step * TILE, tx = thread_x, ty = thread_y;
    int column = block_x * TILE + tx, row = block_y * TILE + ty;
    to_pivot[ty][tx] = distances[row * width + pivot + tx];
    from_pivot[ty][tx] = distances[(pivot + ty) * width + column];
    sync_threads();
    int cell = row * width + column, best = distances[cell];
#pragma unroll
    for (int k = 0; k < TILE; k++) {
        int detour = to_pivot[ty][k] + from_pivot[k][tx];
        if (detour < best) {
            best = detour;
            via[cell] = pivot + k;
        }
    }
    next[cell] = best;
}
