#define SIDE 64

TABLE float EYE[3] = {31.3f, 40.6f, 1.2f};
TABLE uint LIGHT[3] = {170, 255, 110};

KERNEL_OF(8, 8) voxel_walk(OUT(uchar) image, IN(uchar) voxels, int width, int height, float pitch) {
    int px = global_x, py = global_y;
    if (px >= width || py >= height) return;
    float direction[3] = {((px - width / 2) + 0.5f) * pitch, ((height / 4 - py) - 0.5f) * pitch, 1.0f};
    int cell[3], steps[3];
    float next[3], stride[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = (int)EYE[axis];
        stride[axis] = 1.0f / fabs(direction[axis]);
        float inside = EYE[axis] - cell[axis];
        bool forward = direction[axis] > 0.0f;
        steps[axis] = forward ? 1 : -1;
        next[axis] = stride[axis] * (forward ? 1.0f - inside : inside);
    }
    uint shade = 16;
    for (;;) {
        int axis = next[0] < next[1] && next[0] < next[2] ? 0 : next[1] < next[2] ? 1 : 2;
        cell[axis] += steps[axis];
        next[axis] += stride[axis];
        if (cell[axis] < 0 || cell[axis] >= SIDE) break;
        uint albedo = voxels[(cell[2] * SIDE + cell[1]) * SIDE + cell[0]];
        if (albedo != 0) {
            shade = albedo * LIGHT[axis] >> 8;
            break;
        }
    }
    image[py * width + px] = shade;
}
