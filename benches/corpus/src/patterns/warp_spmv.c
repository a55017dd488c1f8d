KERNEL_OF(128, 1) warp_spmv(OUT(float) y, IN(uint) starts, IN(uint) columns, IN(float) a, IN(float) x, uint n) {
    int row = global_x / 32, lane = thread_x % 32;
    if (row >= n) return;
    float sum = 0.0f;
    for (int e = starts[row] + lane, end = starts[row + 1]; e < end; e += 32) sum += a[e] * x[columns[e]];
    sum = reduce_lanes(sum, 32, false);
    if (lane == 0) y[row] = sum;
}
