struct Particle {
    float position[3], mass, velocity[3], age;
};

export void particles(uniform int begin, uniform int end, uniform Particle all[], uniform float dt,
                      uniform int n) {
    foreach (i = begin ... end) {
        Particle p = all[i];
        float damping = 1.0f - 0.1f * dt / p.mass;
        p.velocity[1] -= 9.81f * dt;
        for (uniform int axis = 0; axis < 3; axis++) {
            p.velocity[axis] *= damping;
            p.position[axis] += p.velocity[axis] * dt;
            if (abs(p.position[axis]) > 1.0f) {
                p.position[axis] = clamp(p.position[axis], -1.0f, 1.0f);
                p.velocity[axis] *= -0.5f;
            }
        }
        p.age += dt;
        all[i] = p;
    }
}
