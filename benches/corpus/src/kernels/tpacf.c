#define BINS 20
#define THREADS 128

typedef struct {
    float x, y, z;
} Direction;

KERNEL_OF(THREADS, 1) tpacf(OUT(uint) counts, IN(Direction) seen, IN(Direction) others, IN(float) edges, uint n) {
    SHARED Direction tile[THREADS];
    SHARED uint bins[BINS];
    int t = thread_x;
    if (t < BINS) bins[t] = 0;
    Direction me = seen[global_x];
    for (int start = 0; start < (int)n; start += THREADS) {
        tile[t] = others[start + t];
        sync_threads();
        for (int j = 0; j < THREADS; j++) {
            float cosine = me.x * tile[j].x + me.y * tile[j].y + me.z * tile[j].z;
            if (cosine < edges[BINS]) continue;
            int low = 0, high = BINS;
            while (high > low + 1) {
                int middle = (low + high) >> 1;
                if (cosine >= edges[middle]) high = middle;
                else low = middle;
            }
            atomic_add(&bins[low], 1u);
        }
        sync_threads();
    }
    if (t < BINS) counts[block_x * BINS + t] = bins[t];
}
