#define PER_BOX 100

typedef struct {
    float x, y, z, charge;
} Atom;

typedef struct {
    uint count, neighbours[27];
} Cell;

typedef struct {
    float x, y, z, potential;
} Force;

KERNEL_OF(128, 1) lava_md(OUT(Force) forces, IN(Atom) atoms, IN(Cell) cells, float alpha) {
    SHARED Atom others[PER_BOX];
    int t = thread_x, home = block_x, count = cells[home].count;
    Atom me = atoms[home * PER_BOX + min(t, PER_BOX - 1)];
    float a2 = 2.0f * alpha * alpha;
    float fx = 0.0f, fy = 0.0f, fz = 0.0f, potential = 0.0f;
    for (int k = 0; k < count; k++) {
        if (t < PER_BOX) others[t] = atoms[(int)cells[home].neighbours[k] * PER_BOX + t];
        sync_threads();
        if (t < PER_BOX) {
            for (int j = 0; j < PER_BOX; j++) {
                float dx = me.x - others[j].x, dy = me.y - others[j].y, dz = me.z - others[j].z;
                float energy = others[j].charge * exp(-a2 * (dx * dx + dy * dy + dz * dz));
                float push = 2.0f * a2 * energy;
                potential += energy;
                fx += push * dx;
                fy += push * dy;
                fz += push * dz;
            }
        }
        sync_threads();
    }
    if (t < PER_BOX) {
        Force force = {fx, fy, fz, potential};
        forces[home * PER_BOX + t] = force;
    }
}
