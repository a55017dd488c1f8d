#define WALL (-1)

typedef struct {
    float density, mx, my, energy, pressure, speed;
} Gas;

HELPER Gas load_gas(IN(float) state, int cell, int n) {
    Gas g;
    g.density = state[cell];
    g.mx = state[n + cell];
    g.my = state[2 * n + cell];
    g.energy = state[3 * n + cell];
    float squared = (g.mx * g.mx + g.my * g.my) / (g.density * g.density);
    g.pressure = 0.4f * (g.energy - 0.5f * g.density * squared);
    g.speed = sqrt(squared) + sqrt(1.4f * g.pressure / g.density);
    return g;
}

HELPER void flux(float* f, Gas g, float nx, float ny) {
    float across = (g.mx * nx + g.my * ny) / g.density;
    f[0] = g.density * across;
    f[1] = g.mx * across + g.pressure * nx;
    f[2] = g.my * across + g.pressure * ny;
    f[3] = (g.energy + g.pressure) * across;
}

KERNEL_OF(192, 1) euler_flux(OUT(float) out, IN(float) state, IN(int) neighbours, IN(float) normals,
                             int n) {
    int cell = global_x;
    if (cell >= n) return;
    Gas here = load_gas(state, cell, n);
    float total[4] = {0.0f, 0.0f, 0.0f, 0.0f};
#pragma unroll
    for (int face = 0; face < 4; face++) {
        int other = neighbours[face * n + cell];
        float nx = normals[2 * face * n + cell], ny = normals[(2 * face + 1) * n + cell];
        if (other == WALL) {
            total[1] += here.pressure * nx;
            total[2] += here.pressure * ny;
            continue;
        }
        Gas there = load_gas(state, other, n);
        float damping = fmax(here.speed, there.speed) * sqrt(nx * nx + ny * ny), f[4], g[4];
        flux(f, here, nx, ny);
        flux(g, there, nx, ny);
        float jump[4] = {there.density - here.density, there.mx - here.mx, there.my - here.my,
                         there.energy - here.energy};
#pragma unroll
        for (int k = 0; k < 4; k++) total[k] += 0.5f * (f[k] + g[k] - damping * jump[k]);
    }
#pragma unroll
    for (int k = 0; k < 4; k++) out[k * n + cell] = total[k];
}
