KERNEL_OF(256, 1) warp_softmax(OUT(float) out, IN(float) x, uint columns) {
    int lane = thread_x % 32, row = global_x / 32 * columns;
    float top = __int_as_float(0xFF800000);
    for (int j = lane; j < (int)columns; j += 32) top = fmax(top, x[row + j]);
    top = reduce_lanes(top, 32, true);
    float sum = 0.0f;
    for (int j = lane; j < (int)columns; j += 32) {
        float e = exp(x[row + j] - top);
        out[row + j] = e;
        sum += e;
    }
    float scale = 1.0f / reduce_lanes(sum, 32, false);
    for (int j = lane; j < (int)columns; j += 32) out[row + j] *= scale;
}
