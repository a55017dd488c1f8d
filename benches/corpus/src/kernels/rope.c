KERNEL rope(OUT(float) x, IN(float) frequencies, uint heads, uint head_pairs, uint pairs) {
    int i = global_x;
    if (i < pairs) {
        uint position = i / (heads * head_pairs);
        float angle = position * frequencies[i % head_pairs];
        float s = sin(angle), c = cos(angle), a = x[2 * i], b = x[2 * i + 1];
        x[2 * i] = a * c - b * s;
        x[2 * i + 1] = a * s + b * c;
    }
}
