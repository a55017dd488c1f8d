KERNEL_OF(256, 1) bitonic_sort(OUT(uint) keys) {
    SHARED uint tile[512];
    int t = thread_x, base = block_x * 512;
    tile[t] = keys[base + t];
    tile[t + 256] = keys[base + t + 256];
    for (int run = 2; run <= 512; run *= 2) {
        bool ascending = (t & (run / 2)) == 0;
        for (int gap = run / 2; gap > 0; gap /= 2) {
            sync_threads();
            int i = 2 * t - (t & (gap - 1));
            uint a = tile[i], b = tile[i + gap];
            if ((a > b) == ascending) {
                tile[i] = b;
                tile[i + gap] = a;
            }
        }
    }
    sync_threads();
    keys[base + t] = tile[t];
    keys[base + t + 256] = tile[t + 256];
}
