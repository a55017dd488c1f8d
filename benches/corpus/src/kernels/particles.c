typedef struct {
    float position[3], mass, velocity[3], age;
} Particle;

KERNEL_OF(256, 1) particles(OUT(Particle) all, float dt, uint n) {
    int i = global_x;
    if (i >= n) return;
    Particle p = all[i];
    float damping = 1.0f - 0.1f * dt / p.mass;
    p.velocity[1] -= 9.81f * dt;
    for (int axis = 0; axis < 3; axis++) {
        p.velocity[axis] *= damping;
        p.position[axis] += p.velocity[axis] * dt;
        if (fabs(p.position[axis]) > 1.0f) {
            p.position[axis] = clamp(p.position[axis], -1.0f, 1.0f);
            p.velocity[axis] *= -0.5f;
        }
    }
    p.age += dt;
    all[i] = p;
}
