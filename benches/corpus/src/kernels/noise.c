HELPER float fade(float t) { return t * t * t * (t * (t * 6.0f - 15.0f) + 10.0f); }

HELPER float between(float t, float a, float b) { return a + t * (b - a); }

HELPER float gradient(IN(uint) table, int ix, int iy, int iz, float x, float y, float z) {
    int h = table[table[table[ix] + iy] + iz] & 15;
    float u = h < 8 ? x : y, v = h < 4 ? y : h == 12 || h == 14 ? x : z;
    return (h & 1 ? -u : u) + (h & 2 ? -v : v);
}

HELPER float perlin(IN(uint) table, float x, float y, float z) {
    float fx = floor(x), fy = floor(y), fz = floor(z), planes[2];
    int ix = (int)fx & 255, iy = (int)fy & 255, iz = (int)fz & 255;
    x -= fx, y -= fy, z -= fz;
    for (int k = 0; k < 2; k++) {
        float a = gradient(table, ix, iy, iz + k, x, y, z - k);
        float b = gradient(table, ix + 1, iy, iz + k, x - 1.0f, y, z - k);
        float c = gradient(table, ix, iy + 1, iz + k, x, y - 1.0f, z - k);
        float d = gradient(table, ix + 1, iy + 1, iz + k, x - 1.0f, y - 1.0f, z - k);
        planes[k] = between(fade(y), between(fade(x), a, b), between(fade(x), c, d));
    }
    return between(fade(z), planes[0], planes[1]);
}

KERNEL_OF(16, 16) noise(OUT(float) image, IN(uint) table, float depth, uint side) {
    int x = global_x, y = global_y;
    if (x < side && y < side) {
        float sum = 0.0f, scale = 1.0f / 64.0f, weight = 1.0f;
        for (int octave = 0; octave < 4; octave++) {
            sum += weight * perlin(table, x * scale, y * scale, depth * scale);
            scale *= 2.0f;
            weight *= 0.5f;
        }
        image[y * side + x] = sum;
    }
}
