#define THREADS 128

typedef struct { uint key[4]; } Keys;

KERNEL_OF(THREADS, 1) split_sort(OUT(Keys) sorted, IN(Keys) keys, uint first_bit) {
    SHARED uint staged[4 * THREADS];
    SHARED int sums[2][THREADS];
    int t = thread_x;
    Keys mine = keys[global_x];
    for (int bit = first_bit; bit < (int)first_bit + 8; bit++) {
        int zeros = 0;
#pragma unroll
        for (int k = 0; k < 4; k++) zeros += (~mine.key[k] >> bit) & 1;
        sums[0][t] = zeros;
        sync_threads();
        int side = 0;
#pragma unroll
        for (int gap = 1; gap < THREADS; gap *= 2) {
            int sum = sums[side][t];
            if (t >= gap) sum += sums[side][t - gap];
            side = 1 - side;
            sums[side][t] = sum;
            sync_threads();
        }
        int low = sums[side][t] - zeros;
        int high = sums[side][THREADS - 1] + 4 * t - low;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            uint key = mine.key[k];
            if (((key >> bit) & 1) == 0) staged[low++] = key;
            else staged[high++] = key;
        }
        sync_threads();
#pragma unroll
        for (int k = 0; k < 4; k++) mine.key[k] = staged[4 * t + k];
    }
    sorted[global_x] = mine;
}
