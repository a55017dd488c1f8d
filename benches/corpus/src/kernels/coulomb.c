KERNEL_OF(16, 8) coulomb(OUT(float) grid, IN(float4) atoms, uint count, float spacing, uint side) {
    int column = block_x * 64 + thread_x, row = global_y;
    float x = column * spacing, y = row * spacing, energy[4] = {0.0f};
    for (int a = 0; a < count; a++) {
        float4 atom = atoms[a];
        float dy = y - atom.y, rest = dy * dy + atom.z * atom.z;
        for (int k = 0; k < 4; k++) {
            float dx = x + (16 * k) * spacing - atom.x;
            energy[k] += atom.w / sqrt(dx * dx + rest);
        }
    }
    for (int k = 0; k < 4; k++) grid[row * (int)side + column + 16 * k] += energy[k];
}
