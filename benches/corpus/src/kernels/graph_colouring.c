#define BLANK 255

#ifdef __OPENCL_VERSION__
#define trailing_ones(x) popcount((x) & ~((x) + 1))
#else
#define trailing_ones(x) __popcll((x) & ~((x) + 1))
#endif

HELPER uint rank(uint vertex) {
    uint mixed = (vertex ^ (vertex >> 15)) * 0x2c1b3c6du;
    return mixed ^ (mixed >> 13);
}

KERNEL graph_colouring(OUT(uchar) next, IN(uchar) colours, IN(uint) starts, IN(uint) edges, uint n) {
    int v = global_x;
    if (v >= (int)n) return;
    if (colours[v] != BLANK) {
        next[v] = colours[v];
        return;
    }
    uint mine = rank(v);
    ulong taken = 0;
    for (int e = starts[v], end = starts[v + 1]; e < end; e++) {
        int other = edges[e];
        uchar colour = colours[other];
        if (colour != BLANK) {
            taken |= (ulong)1 << colour;
        } else if (rank(other) > mine) {
            next[v] = BLANK;
            return;
        }
    }
    next[v] = (uchar)trailing_ones(taken);
}
