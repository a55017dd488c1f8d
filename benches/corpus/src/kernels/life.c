KERNEL life(OUT(uchar) next, IN(uchar) cells, uint width, uint height) {
    uint x = global_x, y = global_y;
    if (x >= width || y >= height) return;
    uint left = (x + width - 1) % width, right = (x + 1) % width;
    uint up = (y + height - 1) % height * width, down = (y + 1) % height * width, row = y * width;
    uchar around = cells[up + left] + cells[up + x] + cells[up + right] + cells[row + left] +
                   cells[row + right] + cells[down + left] + cells[down + x] + cells[down + right];
    next[row + x] = around == 3 || (around == 2 && cells[row + x] == 1);
}
