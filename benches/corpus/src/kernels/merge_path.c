#define THREADS 128
#define EACH 8
#define RUN (THREADS * EACH / 2)

HELPER int crossing(IN_SHARED(uint) a, IN_SHARED(uint) b, int diagonal) {
    int low = max(diagonal - RUN, 0), high = min(diagonal, RUN);
    while (low < high) {
        int middle = (low + high) >> 1;
        if (a[middle] <= b[diagonal - 1 - middle]) low = middle + 1;
        else high = middle;
    }
    return low;
}

KERNEL_OF(THREADS, 1) merge_path(OUT(uint) merged, IN(uint) keys) {
    SHARED uint tile[2 * RUN];
    int t = thread_x, base = block_x * 2 * RUN;
    for (int k = t; k < 2 * RUN; k += THREADS) tile[k] = keys[base + k];
    sync_threads();
    IN_SHARED(uint) a = tile;
    IN_SHARED(uint) b = tile + RUN;
    int diagonal = t * EACH, i = crossing(a, b, diagonal), j = diagonal - i;
    uint mine[EACH];
#pragma unroll
    for (int k = 0; k < EACH; k++) {
        if (j == RUN || (i < RUN && a[i] <= b[j])) mine[k] = a[i++];
        else mine[k] = b[j++];
    }
    sync_threads();
#pragma unroll
    for (int k = 0; k < EACH; k++) tile[diagonal + k] = mine[k];
    sync_threads();
    for (int k = t; k < 2 * RUN; k += THREADS) merged[base + k] = tile[k];
}
