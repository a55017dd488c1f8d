#define UNSEEN 0xffffffffu

KERNEL bfs(OUT(uint) parents, IN(uint) levels, IN(uint) starts, IN(uint) edges, uint level, uint n) {
    int v = global_x;
    if (v < n && levels[v] == level) {
        for (int e = starts[v], end = starts[v + 1]; e < end; e++) {
            int neighbour = edges[e];
            if (levels[neighbour] == UNSEEN) atomic_min(&parents[neighbour], (uint)v);
        }
    }
}
