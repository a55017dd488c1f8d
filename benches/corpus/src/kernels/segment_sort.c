#define LONGEST 32

KERNEL segment_sort(OUT(uint) out, IN(uint) keys, IN(uint) starts, uint n) {
    int segment = global_x;
    if (segment < n) {
        int begin = starts[segment], len = starts[segment + 1] - begin;
        uint sorted[LONGEST];
        for (int i = 0; i < len; i++) {
            uint key = keys[begin + i];
            int hole = i;
            for (; hole > 0 && sorted[hole - 1] > key; hole--) sorted[hole] = sorted[hole - 1];
            sorted[hole] = key;
        }
        for (int i = 0; i < len; i++) out[begin + i] = sorted[i];
    }
}
