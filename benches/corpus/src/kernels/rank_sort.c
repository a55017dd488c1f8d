#define RUN 128

KERNEL_OF(RUN, 1) rank_sort(OUT(ulong) out_keys, OUT(uint) out_values, IN(ulong) keys, IN(uint) values) {
    SHARED ulong run[RUN];
    int t = thread_x, base = block_x * RUN;
    ulong key = keys[base + t];
    run[t] = key;
    sync_threads();
    int rank = 0;
    for (int j = 0; j < RUN; j++) {
        ulong other = run[j];
        if (other < key || (other == key && j < t)) rank++;
    }
    out_keys[base + rank] = key;
    out_values[base + rank] = values[base + t];
}
