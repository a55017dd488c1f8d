export void life(uniform int begin, uniform int end, uniform uint8 next[],
                 const uniform uint8 cells[], uniform int width, uniform int height) {
    for (uniform int y = begin; y < end; y++) {
        uniform int up = (y + height - 1) % height * width, down = (y + 1) % height * width;
        uniform int row = y * width;
        foreach (x = 0 ... width) {
            int left = (x + width - 1) % width, right = (x + 1) % width;
            uint8 around = cells[up + left] + cells[up + x] + cells[up + right] +
                           cells[row + left] + cells[row + right] + cells[down + left] +
                           cells[down + x] + cells[down + right];
            uint8 alive = cells[row + x];
            next[row + x] = around == 3 || (around == 2 && alive == 1) ? 1 : 0;
        }
    }
}
