typedef struct {
    float low[3];
    uint left;
    float high[3];
    uint right;
} Node;

typedef struct {
    float at[3];
} Point;

HELPER bool is_near(const Node* node, Point point, float reach) {
    bool near = true;
    for (int axis = 0; axis < 3; axis++)
        near = near && point.at[axis] + reach >= node->low[axis] && point.at[axis] - reach <= node->high[axis];
    return near;
}

KERNEL_OF(64, 1) bvh_walk(OUT(uint) counts, IN(Node) nodes, IN(Point) points, float reach, uint n) {
    int i = global_x;
    if (i >= n) return;
    Point point = points[i];
    uint stack[32];
    stack[0] = 0;
    int depth = 1, count = 0;
    while (depth > 0) {
        Node node = nodes[stack[--depth]];
        if (!is_near(&node, point, reach)) continue;
        if (node.left == 0) {
            count++;
        } else {
            stack[depth++] = node.right;
            stack[depth++] = node.left;
        }
    }
    counts[i] = count;
}
