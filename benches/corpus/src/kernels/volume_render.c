HELPER float between(float a, float b, float t) { return a + (b - a) * t; }

HELPER float along_x(IN(uchar) voxels, int at, float t) {
    return between(voxels[at], voxels[at + 1], t);
}

HELPER float sample(IN(uchar) voxels, int side, float x, float y, float z) {
    int i = x, j = y, k = z;
    float u = x - i, v = y - j, w = z - k;
    int near = (k * side + j) * side + i, far = near + side * side;
    float front = between(along_x(voxels, near, u), along_x(voxels, near + side, u), v);
    float back = between(along_x(voxels, far, u), along_x(voxels, far + side, u), v);
    return between(front, back, w);
}

KERNEL_OF(16, 16) volume_render(OUT(float) image, IN(uchar) voxels, int side, int width) {
    int px = global_x, py = global_y;
    if (px >= width || py >= width) return;
    float u = (px + 0.5f) / width - 0.5f, v = (py + 0.5f) / width - 0.5f, edge = side - 1;
    float x = edge * (0.5f + 0.8f * u), y = edge * (0.5f + 0.8f * v), z = 0.0f;
    float light = 0.0f, clear = 1.0f;
    while (x >= 0.0f && x < edge && y >= 0.0f && y < edge && z < edge) {
        float density = sample(voxels, side, x, y, z) * (1.0f / 255.0f);
        float opacity = fmax(density - 0.3f, 0.0f) * 0.25f;
        light += clear * opacity * density;
        clear *= 1.0f - opacity;
        if (clear < 0.02f) break;
        x += 0.4f * u;
        y += 0.4f * v;
        z += 0.9f;
    }
    image[py * width + px] = light;
}
