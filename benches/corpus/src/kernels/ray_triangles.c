typedef struct {
    float x, y, z;
} Vec3;

typedef struct {
    ushort a, b, c;
} Face;

HELPER Vec3 minus(Vec3 a, Vec3 b) {
    Vec3 result = {a.x - b.x, a.y - b.y, a.z - b.z};
    return result;
}

HELPER float dot3(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

HELPER Vec3 cross3(Vec3 a, Vec3 b) {
    Vec3 result = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return result;
}

KERNEL_OF(8, 8) ray_triangles(OUT(float) depth, OUT(int) nearest, IN(Vec3) vertices, IN(Face) faces,
                              uint face_count, uint side) {
    int px = global_x, py = global_y, n = side;
    if (px >= n || py >= n) return;
    Vec3 eye = {0.1f, 0.2f, -3.0f};
    float pitch = 1.0f / n;
    Vec3 ray = {px * pitch - 0.5f, py * pitch - 0.5f, 1.0f};
    float best = 100.0f;
    int hit = -1;
    for (int face = 0; face < (int)face_count; face++) {
        Vec3 corner = vertices[faces[face].a];
        Vec3 ab = minus(vertices[faces[face].b], corner), ac = minus(vertices[faces[face].c], corner);
        Vec3 p = cross3(ray, ac);
        float determinant = dot3(ab, p);
        if (fabs(determinant) < 1e-7f) continue;
        float inverse = 1.0f / determinant;
        Vec3 s = minus(eye, corner);
        float u = dot3(s, p) * inverse;
        if (!(u >= 0.0f && u <= 1.0f)) continue;
        Vec3 q = cross3(s, ab);
        float v = dot3(ray, q) * inverse;
        if (v < 0.0f || u + v > 1.0f) continue;
        float t = dot3(ac, q) * inverse;
        if (t > 0.0f && t < best) {
            best = t;
            hit = face;
        }
    }
    depth[py * n + px] = best;
    nearest[py * n + px] = hit;
}
