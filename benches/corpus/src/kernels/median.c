KERNEL_OF(32, 8) median(OUT(uchar) out, IN(uchar) image, uint width, uint height) {
    int x = global_x, y = global_y, w = width, h = height;
    if (x >= w || y >= h) return;
    if (x == 0 || y == 0 || x == w - 1 || y == h - 1) {
        out[y * w + x] = image[y * w + x];
        return;
    }
    uchar window[9];
    for (int dy = 0; dy < 3; dy++)
        for (int dx = 0; dx < 3; dx++) window[dy * 3 + dx] = image[(y + dy - 1) * w + x + dx - 1];
    for (int i = 0; i < 5; i++) {
        for (int j = i + 1; j < 9; j++) {
            uchar a = window[i], b = window[j];
            window[i] = min(a, b);
            window[j] = max(a, b);
        }
    }
    out[y * w + x] = window[4];
}
