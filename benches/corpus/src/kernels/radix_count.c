KERNEL_OF(256, 1) radix_count(OUT(uint) counts, IN(uint) keys, uint shift, uint n) {
    SHARED uint bins[256];
    int t = thread_x;
    bins[t] = 0;
    sync_threads();
    for (int j = 0; j < 16; j++) {
        int i = block_x * 256 * 16 + j * 256 + t;
        if (i < (int)n) atomic_add(&bins[(keys[i] >> shift) & 255], 1u);
    }
    sync_threads();
    counts[t * grid_dim_x + block_x] = bins[t];
}
