TABLE uint START[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};
TABLE uint ROUNDS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

HELPER uint right(uint x, uint n) { return rotate(x, 32 - n); }

KERNEL_OF(128, 1) sha256(OUT(uint) digests, IN(uint) messages, uint n) {
    int i = global_x;
    if (i >= n) return;
    uint w[64];
    #pragma unroll
    for (int j = 0; j < 16; j++) w[j] = messages[i * 16 + j];
    #pragma unroll
    for (int j = 16; j < 64; j++) {
        uint s0 = right(w[j - 15], 7) ^ right(w[j - 15], 18) ^ (w[j - 15] >> 3);
        uint s1 = right(w[j - 2], 17) ^ right(w[j - 2], 19) ^ (w[j - 2] >> 10);
        w[j] = w[j - 16] + s0 + w[j - 7] + s1;
    }
    uint a = START[0], b = START[1], c = START[2], d = START[3];
    uint e = START[4], f = START[5], g = START[6], h = START[7];
    #pragma unroll
    for (int j = 0; j < 64; j++) {
        uint s1 = right(e, 6) ^ right(e, 11) ^ right(e, 25);
        uint s0 = right(a, 2) ^ right(a, 13) ^ right(a, 22);
        uint t1 = h + s1 + ((e & f) ^ (~e & g)) + ROUNDS[j] + w[j];
        uint t2 = s0 + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
    }
    uint state[8] = {a, b, c, d, e, f, g, h};
    #pragma unroll
    for (int j = 0; j < 8; j++) digests[i * 8 + j] = START[j] + state[j];
}
