TABLE ulong ROUND_CONSTANTS[24] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000,
    0x000000000000808b, 0x0000000080000001, 0x8000000080008081, 0x8000000000008009,
    0x000000000000008a, 0x0000000000000088, 0x0000000080008009, 0x000000008000000a,
    0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
    0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
};
TABLE int TURNS[25] = {0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14};

HELPER ulong turn(ulong x, int n) { return n == 0 ? x : rotate(x, (ulong)n); }

KERNEL_OF(128, 1) keccak(OUT(ulong) parents, IN(ulong) children, uint n) {
    int i = global_x;
    if (i >= (int)n) return;
    ulong a[25];
#pragma unroll
    for (int j = 0; j < 25; j++) a[j] = j < 8 ? children[8 * i + j] : 0;
    a[8] = 6;
    a[16] = (ulong)1 << 63;
    for (int r = 0; r < 24; r++) {
        ulong parity[5], b[25];
#pragma unroll
        for (int x = 0; x < 5; x++) parity[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
#pragma unroll
        for (int x = 0; x < 5; x++) {
            ulong d = parity[(x + 4) % 5] ^ turn(parity[(x + 1) % 5], 1);
#pragma unroll
            for (int y = 0; y < 5; y++)
                b[y + 5 * ((2 * x + 3 * y) % 5)] = turn(a[x + 5 * y] ^ d, TURNS[x + 5 * y]);
        }
#pragma unroll
        for (int y = 0; y < 5; y++) {
#pragma unroll
            for (int x = 0; x < 5; x++)
                a[5 * y + x] = b[5 * y + x] ^ (~b[5 * y + (x + 1) % 5] & b[5 * y + (x + 2) % 5]);
        }
        a[0] ^= ROUND_CONSTANTS[r];
    }
#pragma unroll
    for (int j = 0; j < 4; j++) parents[4 * i + j] = a[j];
}
