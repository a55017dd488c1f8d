KERNEL triangle_count(OUT(uint) counts, IN(uint) starts, IN(uint) sources, IN(uint) edges, uint n) {
    int e = global_x;
    if (e >= n) return;
    int u = sources[e], v = edges[e], common = 0;
    int i = starts[u], i_end = starts[u + 1], j = starts[v], j_end = starts[v + 1];
    while (i < i_end && j < j_end) {
        uint x = edges[i], y = edges[j];
        if (x == y) common++;
        if (x <= y) i++;
        if (y <= x) j++;
    }
    counts[e] = common;
}
