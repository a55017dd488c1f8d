typedef struct {
    float u, v;
} Pair;

HELPER Pair blend(Pair a, Pair b, float t) {
    Pair result = {a.u + (b.u - a.u) * t, a.v + (b.v - a.v) * t};
    return result;
}

HELPER int wrap(int i, int n) { return i < 0 ? i + n : i >= n ? i - n : i; }

HELPER Pair sample(IN(Pair) field, float x, float y, int w, int h) {
    float fx = floor(x), fy = floor(y);
    int x0 = wrap((int)fx, w), x1 = wrap((int)fx + 1, w);
    int y0 = wrap((int)fy, h), y1 = wrap((int)fy + 1, h);
    Pair top = blend(field[y0 * w + x0], field[y0 * w + x1], x - fx);
    Pair bottom = blend(field[y1 * w + x0], field[y1 * w + x1], x - fx);
    return blend(top, bottom, y - fy);
}

KERNEL_OF(32, 8) advect(OUT(Pair) next, IN(Pair) velocity, float dt, int w, int h) {
    int x = global_x, y = global_y;
    if (x < w && y < h) {
        int i = y * w + x;
        float px = x, py = y;
        Pair here = velocity[i];
        Pair middle = sample(velocity, px - 0.5f * dt * here.u, py - 0.5f * dt * here.v, w, h);
        next[i] = sample(velocity, px - dt * middle.u, py - dt * middle.v, w, h);
    }
}
