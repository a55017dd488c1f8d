typedef struct {
    float scale;
    uchar nibbles[16];
} Q4;

typedef struct {
    float scale;
    schar values[32];
} Q8;

HELPER float dot_group(IN(Q4) w, IN(Q8) x) {
    int sum = 0;
    for (int j = 0; j < 16; j++) {
        int byte = w->nibbles[j];
        sum += ((byte & 15) - 8) * x->values[j];
        sum += ((byte >> 4) - 8) * x->values[j + 16];
    }
    return sum * w->scale * x->scale;
}

KERNEL_OF(32, 1) dot_q4(OUT(float) y, IN(Q4) weights, IN(Q8) x, uint groups) {
    COLLECTIVES(32);
    int row = block_x, t = thread_x;
    float sum = 0.0f;
    for (int g = t; g < groups; g += 32) sum += dot_group(&weights[row * groups + g], &x[g]);
    sum = block_sum(sum);
    if (t == 0) y[row] = sum;
}
