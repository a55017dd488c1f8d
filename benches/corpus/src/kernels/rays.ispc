typedef float<3> Vector;

struct Sphere {
    float x, y, z, radius;
};

#define MISS 1e30f

static inline float inner(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static inline float hit(const uniform Sphere& sphere, Vector origin, Vector direction) {
    Vector centre = {sphere.x, sphere.y, sphere.z};
    Vector to = centre - origin;
    float along = inner(to, direction);
    float inside = along * along - inner(to, to) + sphere.radius * sphere.radius;
    if (inside > 0.0f) {
        float t = along - sqrt(inside);
        if (t > 0.01f) return t;
    }
    return MISS;
}

export void rays(uniform int begin, uniform int end, uniform float image[],
                 const uniform Sphere spheres[], uniform int count, uniform int side) {
    foreach_tiled (y = begin ... end, x = 0 ... side) {
        Vector eye = {0.0f, 0.0f, 0.0f}, light = {0.48f, 0.64f, -0.6f};
        Vector ray = {(float)x / side - 0.5f, (float)y / side - 0.5f, 1.0f};
        ray = ray * (1.0f / sqrt(inner(ray, ray)));
        float nearest = MISS, shade = 0.5f;
        int which = 0;
        for (uniform int s = 0; s < count; s++) {
            float t = hit(spheres[s], eye, ray);
            if (t < nearest) {
                nearest = t;
                which = s;
            }
        }
        if (nearest < MISS) {
            Sphere sphere = spheres[which];
            Vector point = ray * nearest, centre = {sphere.x, sphere.y, sphere.z};
            float lit = max(inner(point - centre, light) / sphere.radius, 0.0f);
            for (uniform int s = 0; s < count; s++) {
                if (hit(spheres[s], point, light) < MISS) {
                    lit = 0.0f;
                    break;
                }
            }
            shade = 0.3f + 0.7f * lit;
        }
        image[y * side + x] = shade;
    }
}
