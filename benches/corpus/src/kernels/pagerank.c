KERNEL_OF(256, 1) pagerank(OUT(float) next, IN(float) ranks, IN(uint) degrees, IN(uint) starts,
                           IN(uint) sources, uint n) {
    int v = global_x;
    if (v < n) {
        float sum = 0.0f;
        for (int e = starts[v], end = starts[v + 1]; e < end; e++) sum += ranks[sources[e]] / degrees[sources[e]];
        next[v] = 0.15f / n + 0.85f * sum;
    }
}
