typedef struct { int row, column; } Place;

KERNEL sddmm(OUT(float) out, IN(Place) places, IN(float) values, IN(float) left, IN(float) right, uint depth,
             uint entries) {
    int e = global_x, d = depth;
    if (e < (int)entries) {
        Place place = places[e];
        int a = place.row * d, b = place.column * d;
        float sum = 0.0f;
        for (int k = 0; k < d; k++) sum = fma(left[a + k], right[b + k], sum);
        out[e] = values[e] * sum;
    }
}
