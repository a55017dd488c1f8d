KERNEL resize(OUT(uchar) out, IN(uchar) image, float scale, uint width, uint height, uint from_width,
              uint from_height) {
    int x = global_x, y = global_y, w = from_width, h = from_height;
    if (x >= width || y >= height) return;
    float u = fmax((x + 0.5f) * scale - 0.5f, 0.0f), v = fmax((y + 0.5f) * scale - 0.5f, 0.0f);
    int x0 = u, y0 = v, x1 = min(x0 + 1, w - 1), y1 = min(y0 + 1, h - 1);
    float fx = u - x0, fy = v - y0;
    float a = image[y0 * w + x0], b = image[y0 * w + x1], c = image[y1 * w + x0], d = image[y1 * w + x1];
    float top = a + fx * (b - a), bottom = c + fx * (d - c);
    out[y * (int)width + x] = (uchar)(top + fy * (bottom - top) + 0.5f);
}
