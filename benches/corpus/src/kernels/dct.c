KERNEL_OF(8, 8) dct(OUT(float) out, IN(float) image, IN(float) basis, uint width) {
    SHARED float tile[8][8], partial[8][8];
    int tx = thread_x, ty = thread_y, i = global_y * width + global_x;
    tile[ty][tx] = image[i] - 128.0f;
    sync_threads();
    float sum = 0.0f;
    for (int k = 0; k < 8; k++) sum += basis[ty * 8 + k] * tile[k][tx];
    partial[ty][tx] = sum;
    sync_threads();
    sum = 0.0f;
    for (int k = 0; k < 8; k++) sum += partial[ty][k] * basis[tx * 8 + k];
    out[i] = sum;
}
