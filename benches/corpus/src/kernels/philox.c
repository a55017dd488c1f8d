KERNEL_OF(256, 1) philox(OUT(uint) out, uint seed, uint n) {
    int i = global_x;
    if (i >= n) return;
    uint c[4] = {(uint)i, 0, 0, 0}, key[2] = {seed, 0x12345678u};
    for (int r = 0; r < 10; r++) {
        ulong p0 = (ulong)0xd2511f53u * c[0], p1 = (ulong)0xcd9e8d57u * c[2];
        c[0] = (uint)(p1 >> 32) ^ c[1] ^ key[0];
        c[1] = (uint)p1;
        c[2] = (uint)(p0 >> 32) ^ c[3] ^ key[1];
        c[3] = (uint)p0;
        key[0] += 0x9e3779b9u;
        key[1] += 0xbb67ae85u;
    }
    for (int j = 0; j < 4; j++) out[j * (int)n + i] = c[j];
}
