export void binary_search(uniform int begin, uniform int end, uniform uint32 found[],
                          const uniform uint32 sorted[], const uniform uint32 queries[],
                          uniform int len, uniform int n) {
    foreach (i = begin ... end) {
        uint32 query = queries[i];
        int low = 0, high = len;
        while (low < high) {
            int middle = low + ((high - low) >> 1);
            if (sorted[middle] < query) low = middle + 1;
            else high = middle;
        }
        found[i] = low;
    }
}
