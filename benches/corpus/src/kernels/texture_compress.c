HELPER int channel(uint pixel, int c) { return (pixel >> (8 * c)) & 255; }
HELPER ushort to_565(int r, int g, int b) { return (ushort)((r >> 3) << 11 | (g >> 2) << 5 | b >> 3); }

KERNEL texture_compress(OUT(ulong) tiles, IN(uint) pixels, uint across, uint down) {
    int x = global_x, y = global_y, w = across;
    if (x >= w || y >= (int)down) return;
    uint tile[16];
#pragma unroll
    for (int r = 0; r < 4; r++) {
        int start = ((4 * y + r) * w + x) * 4;
#pragma unroll
        for (int k = 0; k < 4; k++) tile[4 * r + k] = pixels[start + k];
    }
    int low[3] = {255, 255, 255}, high[3] = {0, 0, 0};
#pragma unroll
    for (int i = 0; i < 16; i++) {
#pragma unroll
        for (int c = 0; c < 3; c++) {
            low[c] = min(low[c], channel(tile[i], c));
            high[c] = max(high[c], channel(tile[i], c));
        }
    }
    int palette[4][3];
#pragma unroll
    for (int c = 0; c < 3; c++) {
        int inset = (high[c] - low[c]) >> 4, a = high[c] - inset, b = low[c] + inset;
        palette[0][c] = a;
        palette[1][c] = b;
        palette[2][c] = (2 * a + b) / 3;
        palette[3][c] = (a + 2 * b) / 3;
    }
    uint choices = 0;
#pragma unroll
    for (int i = 15; i >= 0; i--) {
        int r = channel(tile[i], 0), g = channel(tile[i], 1), b = channel(tile[i], 2);
        int best = 0, least = 0x7fffffff;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            int dr = r - palette[k][0], dg = g - palette[k][1], db = b - palette[k][2];
            int error = dr * dr + dg * dg + db * db;
            if (error < least) best = k, least = error;
        }
        choices = choices << 2 | best;
    }
    ushort first = to_565(palette[0][0], palette[0][1], palette[0][2]);
    ushort second = to_565(palette[1][0], palette[1][1], palette[1][2]);
    if (first == second) choices = 0;
    tiles[y * w + x] = (ulong)first | (ulong)second << 16 | (ulong)choices << 32;
}
