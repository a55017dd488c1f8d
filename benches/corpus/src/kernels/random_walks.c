HELPER uint below(uint* state, uint limit) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return (uint)((ulong)*state * limit >> 32);
}

HELPER bool has_edge(IN(uint) starts, IN(uint) edges, int from, uint to) {
    for (int e = starts[from], end = starts[from + 1]; e < end; e++)
        if (edges[e] == to) return true;
    return false;
}

KERNEL random_walks(OUT(uint) walks, IN(uint) starts, IN(uint) edges, uint n, uint steps) {
    int walker = global_x;
    if (walker >= n) return;
    uint state = (uint)walker * 0x9e3779b9u | 1;
    int last = walker, here = walker;
    for (int s = 0; s < steps; s++) {
        int first = starts[here], degree = starts[here + 1] - first, candidate;
        uint weight;
        do {
            candidate = edges[first + (int)below(&state, degree)];
            weight = candidate == last ? 25 : has_edge(starts, edges, last, candidate) ? 100 : 70;
        } while (below(&state, 100) >= weight);
        last = here;
        here = candidate;
        walks[s * (int)n + walker] = here;
    }
}
