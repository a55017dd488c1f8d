typedef struct { uchar red, green, blue, alpha; } Pixel;

HELPER int mirror(int at, int len) { return at >= len ? 2 * len - 2 - at : (int)abs(at); }
HELPER uchar to_byte(int sum) { return (uchar)clamp((sum + 128) >> 8, 0, 255); }

KERNEL_OF(32, 8) demosaic(OUT(Pixel) rgba, IN(ushort) raw, int width, int height) {
    SHARED ushort tile[12][36];
    int left = block_x * 32 - 2, top = block_y * 8 - 2;
    for (int k = thread_y * 32 + thread_x; k < 36 * 12; k += 256) {
        int row = k / 36, column = k % 36;
        tile[row][column] = raw[mirror(top + row, height) * width + mirror(left + column, width)];
    }
    sync_threads();
    int c = thread_x + 2, r = thread_y + 2;
    int here = tile[r][c];
    int across = tile[r][c - 1] + tile[r][c + 1], down = tile[r - 1][c] + tile[r + 1][c];
    int far_across = tile[r][c - 2] + tile[r][c + 2], far_down = tile[r - 2][c] + tile[r + 2][c];
    int corners = tile[r - 1][c - 1] + tile[r - 1][c + 1] + tile[r + 1][c - 1] + tile[r + 1][c + 1];
    int own = 16 * here;
    int plus = 8 * here + 4 * (across + down) - 2 * (far_across + far_down);
    int diagonal = 12 * here + 4 * corners - 3 * (far_across + far_down);
    int in_row = 10 * here + 8 * across - 2 * (corners + far_across) + far_down;
    int in_column = 10 * here + 8 * down - 2 * (corners + far_down) + far_across;
    int x = global_x, y = global_y, red, green, blue;
    if (!(y & 1) && !(x & 1)) red = own, green = plus, blue = diagonal;
    else if (!(y & 1)) red = in_row, green = own, blue = in_column;
    else if (!(x & 1)) red = in_column, green = own, blue = in_row;
    else red = diagonal, green = plus, blue = own;
    Pixel pixel = {to_byte(red), to_byte(green), to_byte(blue), 255};
    rgba[y * width + x] = pixel;
}
