typedef struct { float x, y, z; } Vec3;

HELPER Vec3 vec3(float x, float y, float z) {
    Vec3 v = {x, y, z};
    return v;
}

HELPER Vec3 plus(Vec3 a, Vec3 b) { return vec3(a.x + b.x, a.y + b.y, a.z + b.z); }
HELPER Vec3 times(Vec3 a, float by) { return vec3(a.x * by, a.y * by, a.z * by); }
HELPER float norm_of(Vec3 a) { return sqrt(a.x * a.x + a.y * a.y + a.z * a.z); }
HELPER Vec3 unit(Vec3 a) { return times(a, 1.0f / norm_of(a)); }

HELPER float scene(Vec3 p) {
    float x = p.x - 4.0f * floor(p.x * 0.25f) - 2.0f;
    float z = p.z - 4.0f * floor(p.z * 0.25f) - 2.0f;
    float rim = sqrt(x * x + z * z) - 1.1f, lift = p.y - 0.5f;
    float ring = sqrt(rim * rim + lift * lift) - 0.2f;
    Vec3 outside = vec3(fmax(fabs(x) - 0.3f, 0.0f), fmax(fabs(lift) - 0.7f, 0.0f), fmax(fabs(z) - 0.3f, 0.0f));
    return fmin(fmin(p.y, ring), norm_of(outside) - 0.1f);
}

KERNEL_OF(16, 8) sphere_tracing(OUT(float) picture, uint width, uint height) {
    int x = global_x, y = global_y, w = width, h = height;
    if (x >= w || y >= h) return;
    float u = (float)x - 0.5f * (float)w, v = 0.15f * (float)h - (float)y;
    Vec3 eye = vec3(0.3f, 3.0f, 0.0f), ray = unit(vec3(u, v, (float)h));
    float t = 0.0f, shade = 0.8f;
    for (int k = 0; k < 80; k++) {
        Vec3 p = plus(eye, times(ray, t));
        float gap = scene(p);
        if (gap < 0.002f * t) {
            Vec3 normal = unit(vec3(scene(plus(p, vec3(0.02f, 0.0f, 0.0f))) - gap,
                                    scene(plus(p, vec3(0.0f, 0.02f, 0.0f))) - gap,
                                    scene(plus(p, vec3(0.0f, 0.0f, 0.02f))) - gap));
            float light = fmax(0.48f * normal.x + 0.8f * normal.y - 0.36f * normal.z, 0.0f);
            shade = (0.15f + light) / (1.0f + 0.03f * t);
            break;
        }
        t += gap;
        if (t > 40.0f) break;
    }
    picture[y * w + x] = shade;
}
