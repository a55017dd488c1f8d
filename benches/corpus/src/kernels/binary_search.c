KERNEL_OF(256, 1) binary_search(OUT(uint) found, IN(uint) sorted, IN(uint) queries, uint len, uint n) {
    int i = global_x;
    if (i >= n) return;
    uint query = queries[i];
    int low = 0, high = len;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (sorted[middle] < query) low = middle + 1;
        else high = middle;
    }
    found[i] = low;
}
