export void philox(uniform int begin, uniform int end, uniform uint32 out[], uniform uint32 seed,
                   uniform int n) {
    foreach (i = begin ... end) {
        uint32 c[4] = {i, 0, 0, 0};
        uniform uint32 key[2] = {seed, 0x12345678u};
        for (uniform int r = 0; r < 10; r++) {
            uint64 p0 = (uint64)c[0] * 0xd2511f53ull, p1 = (uint64)c[2] * 0xcd9e8d57ull;
            c[0] = (uint32)(p1 >> 32) ^ c[1] ^ key[0];
            c[1] = (uint32)p1;
            c[2] = (uint32)(p0 >> 32) ^ c[3] ^ key[1];
            c[3] = (uint32)p0;
            key[0] += 0x9e3779b9u;
            key[1] += 0xbb67ae85u;
        }
        for (uniform int j = 0; j < 4; j++) out[j * n + i] = c[j];
    }
}
