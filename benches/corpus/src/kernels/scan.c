#define THREADS 256

KERNEL_OF(THREADS, 1) scan(OUT(uint) out, OUT(uint) totals, IN(uint) x, uint n) {
    SHARED uint tile[THREADS];
    int t = thread_x, i = global_x;
    tile[t] = i < n ? x[i] : 0;
    sync_threads();
    for (int gap = 1; gap < THREADS; gap *= 2) {
        uint before = t >= gap ? tile[t - gap] : 0;
        sync_threads();
        tile[t] += before;
        sync_threads();
    }
    if (i < n) out[i] = tile[t];
    if (t == THREADS - 1) totals[block_x] = tile[t];
}
