KERNEL_OF(64, 1) dot_int8(OUT(float) y, IN(schar) weights, IN(float) scales, IN(schar) x, uint columns) {
    COLLECTIVES(64);
    int row = block_x, t = thread_x, sum = 0;
    for (int j = t; j < (int)columns; j += 64) sum += weights[row * (int)columns + j] * x[j];
    float total = block_sum((float)sum);
    if (t == 0) y[row] = total * scales[row];
}
