KERNEL_OF(256, 1) bellman_ford(OUT(uint) next, IN(uint) distances, IN(uchar) changed, IN(uint) starts,
                               IN(uint) targets, IN(ushort) lengths, uint n) {
    int v = global_x;
    if (v >= (int)n || changed[v] == 0) return;
    uint here = distances[v];
    int begin = starts[v], end = starts[v + 1];
    for (int e = begin; e < end; e++) {
        int target = targets[e];
        uint offer = here + lengths[e];
        if (offer < distances[target]) atomic_min(&next[target], offer);
    }
}
