HELPER void quarter(uint* x, int a, int b, int c, int d) {
    x[a] += x[b], x[d] = rotate(x[d] ^ x[a], 16u);
    x[c] += x[d], x[b] = rotate(x[b] ^ x[c], 12u);
    x[a] += x[b], x[d] = rotate(x[d] ^ x[a], 8u);
    x[c] += x[d], x[b] = rotate(x[b] ^ x[c], 7u);
}

KERNEL_OF(128, 1) chacha20(OUT(uint) data, IN(uint) state, uint n) {
    int i = global_x;
    if (i >= n) return;
    uint start[16], x[16];
    for (int j = 0; j < 16; j++) start[j] = state[j];
    start[12] = i;
    for (int j = 0; j < 16; j++) x[j] = start[j];
    for (int r = 0; r < 10; r++) {
        quarter(x, 0, 4, 8, 12);
        quarter(x, 1, 5, 9, 13);
        quarter(x, 2, 6, 10, 14);
        quarter(x, 3, 7, 11, 15);
        quarter(x, 0, 5, 10, 15);
        quarter(x, 1, 6, 11, 12);
        quarter(x, 2, 7, 8, 13);
        quarter(x, 3, 4, 9, 14);
    }
    for (int j = 0; j < 16; j++) data[i * 16 + j] ^= x[j] + start[j];
}
