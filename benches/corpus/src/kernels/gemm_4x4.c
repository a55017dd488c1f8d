#define R 4
#define TILE (16 * R)
#define DEPTH 16

KERNEL_OF(16, 16) gemm_4x4(OUT(float) c, IN(float) a, IN(float) b, uint n) {
    SHARED float tile_a[DEPTH][TILE], tile_b[DEPTH][TILE];
    int tx = thread_x, ty = thread_y, top = block_y * TILE, left = block_x * TILE;
    float sums[R][R] = {{0.0f}};
    for (int start = 0; start < n; start += DEPTH) {
        #pragma unroll
        for (int pass = 0; pass < TILE * DEPTH / 256; pass++) {
            int e = pass * 256 + ty * 16 + tx;
            tile_a[e % DEPTH][e / DEPTH] = a[(top + e / DEPTH) * n + start + e % DEPTH];
            tile_b[e / TILE][e % TILE] = b[(start + e / TILE) * n + left + e % TILE];
        }
        sync_threads();
        #pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            float from_a[R], from_b[R];
            #pragma unroll
            for (int i = 0; i < R; i++) {
                from_a[i] = tile_a[k][ty * R + i];
                from_b[i] = tile_b[k][tx * R + i];
            }
            #pragma unroll
            for (int i = 0; i < R; i++)
                #pragma unroll
                for (int j = 0; j < R; j++) sums[i][j] = fma(from_a[i], from_b[j], sums[i][j]);
        }
        sync_threads();
    }
    #pragma unroll
    for (int i = 0; i < R; i++)
        #pragma unroll
        for (int j = 0; j < R; j++) c[(top + ty * R + i) * n + left + tx * R + j] = sums[i][j];
}
