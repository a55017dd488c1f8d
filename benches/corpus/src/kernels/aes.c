KERNEL_OF(256, 1) aes(OUT(uint) out, IN(uint) plain, IN(uint) keys, IN(uint) mixed_sbox) {
    SHARED uint table[256];
    table[thread_x] = mixed_sbox[thread_x];
    sync_threads();
    int i = global_x * 4;
    uint s[4], next[4];
    for (int j = 0; j < 4; j++) s[j] = plain[i + j] ^ keys[j];
    for (int r = 1; r < 10; r++) {
        for (int j = 0; j < 4; j++)
            next[j] = table[s[j] >> 24] ^ rotate(table[(s[(j + 1) % 4] >> 16) & 255], 24u) ^
                      rotate(table[(s[(j + 2) % 4] >> 8) & 255], 16u) ^
                      rotate(table[s[(j + 3) % 4] & 255], 8u) ^ keys[4 * r + j];
        for (int j = 0; j < 4; j++) s[j] = next[j];
    }
    for (int j = 0; j < 4; j++) {
        uint word = 0;
        for (int k = 0; k < 4; k++) {
            uint byte = (s[(j + k) % 4] >> (24 - 8 * k)) & 255;
            word = (word << 8) | ((table[byte] >> 8) & 255);
        }
        out[i + j] = word ^ keys[40 + j];
    }
}
