typedef struct { float at[3]; } Point;

TABLE int ENDS[3][2] = {{0, 1}, {0, 2}, {1, 2}};
TABLE float SQUARED_LENGTHS[3] = {1.0f, 1.0f, 2.6667f};
TABLE float INVERSE_MASSES[3] = {0.0625f, 0.992f, 0.992f};

HELPER Point minus(Point a, Point b) {
    Point gap = {{a.at[0] - b.at[0], a.at[1] - b.at[1], a.at[2] - b.at[2]}};
    return gap;
}

HELPER float inner(Point a, Point b) { return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2]; }

KERNEL_OF(64, 1) shake(OUT(Point) moved, IN(Point) before, float tolerance, uint molecules) {
    int m = global_x;
    if (m >= (int)molecules) return;
    Point atoms[3], bonds[3];
#pragma unroll
    for (int k = 0; k < 3; k++) atoms[k] = moved[3 * m + k];
#pragma unroll
    for (int c = 0; c < 3; c++) bonds[c] = minus(before[3 * m + ENDS[c][0]], before[3 * m + ENDS[c][1]]);
    bool is_done = false;
    for (int rounds = 0; !is_done && rounds < 30; rounds++) {
        is_done = true;
#pragma unroll
        for (int c = 0; c < 3; c++) {
            int i = ENDS[c][0], j = ENDS[c][1];
            Point now = minus(atoms[i], atoms[j]);
            float error = SQUARED_LENGTHS[c] - inner(now, now);
            if (fabs(error) > tolerance * SQUARED_LENGTHS[c]) {
                float weight = 2.0f * (INVERSE_MASSES[i] + INVERSE_MASSES[j]);
                float push = error / (weight * inner(now, bonds[c]));
#pragma unroll
                for (int axis = 0; axis < 3; axis++) {
                    atoms[i].at[axis] += push * INVERSE_MASSES[i] * bonds[c].at[axis];
                    atoms[j].at[axis] -= push * INVERSE_MASSES[j] * bonds[c].at[axis];
                }
                is_done = false;
            }
        }
    }
#pragma unroll
    for (int k = 0; k < 3; k++) moved[3 * m + k] = atoms[k];
}
