#define TILE 8
#define SEARCH 16

KERNEL_OF(SEARCH, SEARCH) motion_search(OUT(ushort) costs, IN(uchar) frame, IN(uchar) previous,
                                        uint width) {
    int w = width, left = block_x * TILE, top = block_y * TILE, dx = thread_x, dy = thread_y, cost = 0;
    for (int y = top; y < top + TILE; y++) {
        int ours = y * w + left, theirs = (y + dy) * (w + SEARCH) + left + dx;
#pragma unroll
        for (int x = 0; x < TILE; x++) cost += abs((int)frame[ours + x] - (int)previous[theirs + x]);
    }
    int tile = block_y * grid_dim_x + block_x;
    costs[(tile * SEARCH + dy) * SEARCH + dx] = cost;
}
