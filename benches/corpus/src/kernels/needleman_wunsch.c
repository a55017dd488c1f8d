#define LEN 32
#define GAP 4

KERNEL_OF(LEN, 1) needleman_wunsch(OUT(int) scores, IN(uchar) a, IN(uchar) b, IN(int) similarity) {
    SHARED int table[LEN + 1][LEN + 1];
    int t = thread_x, base = block_x * LEN;
    table[0][t + 1] = -GAP * (t + 1);
    table[t + 1][0] = -GAP * (t + 1);
    if (t == 0) table[0][0] = 0;
    int letter = a[base + t];
    sync_threads();
    for (int diagonal = 0; diagonal < 2 * LEN - 1; diagonal++) {
        int j = diagonal - t;
        if (j >= 0 && j < LEN) {
            int paired = table[t][j] + similarity[letter * 20 + b[base + j]];
            table[t + 1][j + 1] = max(paired, max(table[t][j + 1], table[t + 1][j]) - GAP);
        }
        sync_threads();
    }
    if (t == 0) scores[block_x] = table[LEN][LEN];
}
