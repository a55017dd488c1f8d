export void kmeans(uniform int begin, uniform int end, uniform uint32 labels[],
                   const uniform float points[], const uniform float centres[], uniform int n,
                   uniform int k, uniform int dims) {
    foreach (i = begin ... end) {
        int best = 0;
        float nearest = 3.4028235e38f;
        for (uniform int c = 0; c < k; c++) {
            float distance = 0.0f;
            for (uniform int d = 0; d < dims; d++) {
                float gap = points[i * dims + d] - centres[c * dims + d];
                distance += gap * gap;
            }
            if (distance < nearest) {
                nearest = distance;
                best = c;
            }
        }
        labels[i] = best;
    }
}
