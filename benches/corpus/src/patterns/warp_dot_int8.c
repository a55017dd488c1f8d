KERNEL_OF(128, 1) warp_dot_int8(OUT(int) y, IN(int) weights, IN(int) x, uint columns) {
    int row = global_x / 32, lane = thread_x % 32, words = columns / 4, sum = 0;
    for (int j = lane; j < words; j += 32)
        asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights[row * words + j]), "r"(x[j]));
    for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_xor_sync(~0u, sum, gap);
    if (lane == 0) y[row] = sum;
}
