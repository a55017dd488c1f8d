typedef struct {
    float x, y, z;
} Vector;

typedef struct {
    Vector centre;
    float radius;
} Sphere;

#define MISS 1e30f

HELPER Vector minus(Vector a, Vector b) {
    Vector v = {a.x - b.x, a.y - b.y, a.z - b.z};
    return v;
}

HELPER Vector times(Vector a, float scale) {
    Vector v = {a.x * scale, a.y * scale, a.z * scale};
    return v;
}

HELPER float inner(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

HELPER float hit(Sphere sphere, Vector origin, Vector direction) {
    Vector to = minus(sphere.centre, origin);
    float along = inner(to, direction);
    float inside = along * along - inner(to, to) + sphere.radius * sphere.radius;
    if (inside > 0.0f) {
        float t = along - sqrt(inside);
        if (t > 0.01f) return t;
    }
    return MISS;
}

KERNEL_OF(16, 8) rays(OUT(float) image, IN(Sphere) spheres, uint count, uint side) {
    int x = global_x, y = global_y;
    if (x >= side || y >= side) return;
    Vector eye = {0.0f, 0.0f, 0.0f}, light = {0.48f, 0.64f, -0.6f};
    Vector ray = {(float)x / side - 0.5f, (float)y / side - 0.5f, 1.0f};
    ray = times(ray, 1.0f / sqrt(inner(ray, ray)));
    float nearest = MISS, shade = 0.5f;
    int which = 0;
    for (int s = 0; s < count; s++) {
        float t = hit(spheres[s], eye, ray);
        if (t < nearest) {
            nearest = t;
            which = s;
        }
    }
    if (nearest < MISS) {
        Vector point = times(ray, nearest);
        Sphere sphere = spheres[which];
        float lit = fmax(inner(minus(point, sphere.centre), light) / sphere.radius, 0.0f);
        for (int s = 0; s < count; s++) {
            if (hit(spheres[s], point, light) < MISS) {
                lit = 0.0f;
                break;
            }
        }
        shade = 0.3f + 0.7f * lit;
    }
    image[y * side + x] = shade;
}
