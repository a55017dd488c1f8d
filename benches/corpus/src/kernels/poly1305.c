#define MASK 0x3ffffffu

typedef struct { uint word[4]; } Block;
typedef struct { uint word[8]; } Key;

HELPER void limbs(uint* out, uint a, uint b, uint c, uint d) {
    out[0] = a & MASK;
    out[1] = (a >> 26 | b << 6) & MASK;
    out[2] = (b >> 20 | c << 12) & MASK;
    out[3] = (c >> 14 | d << 18) & MASK;
    out[4] = d >> 8;
}

HELPER void multiply(uint* h, const uint* r) {
    ulong wide[5] = {0, 0, 0, 0, 0};
#pragma unroll
    for (int i = 0; i < 5; i++) {
#pragma unroll
        for (int j = 0; j < 5; j++) {
            uint factor = j <= i ? r[i - j] : 5 * r[5 + i - j];
            wide[i] += (ulong)h[j] * factor;
        }
    }
    ulong carry = 0;
#pragma unroll
    for (int i = 0; i < 5; i++) {
        carry += wide[i];
        h[i] = (uint)carry & MASK;
        carry >>= 26;
    }
    carry = h[0] + 5 * carry;
    h[0] = (uint)carry & MASK;
    h[1] += (uint)(carry >> 26);
}

KERNEL_OF(128, 1) poly1305(OUT(Block) tags, IN(Key) keys, IN(Block) data, uint blocks, uint n) {
    int packet = global_x, count = blocks;
    if (packet >= (int)n) return;
    Key key = keys[packet];
    uint r[5], h[5] = {0, 0, 0, 0, 0};
    limbs(r, key.word[0] & 0x0fffffffu, key.word[1] & 0x0ffffffcu, key.word[2] & 0x0ffffffcu,
          key.word[3] & 0x0ffffffcu);
    for (int b = 0; b < count; b++) {
        Block block = data[packet * count + b];
        uint parts[5];
        limbs(parts, block.word[0], block.word[1], block.word[2], block.word[3]);
#pragma unroll
        for (int i = 0; i < 5; i++) h[i] += parts[i];
        h[4] += 1 << 24;
        multiply(h, r);
    }
    uint over = 5;
#pragma unroll
    for (int i = 0; i < 5; i++) over = (over + h[i]) >> 26;
    ulong sum = h[0] + 5 * over;
#pragma unroll
    for (int k = 0; k < 4; k++) {
        sum += ((ulong)h[k + 1] << (26 - 6 * k)) + key.word[4 + k];
        tags[packet].word[k] = (uint)sum;
        sum >>= 32;
    }
}
