KERNEL gather(OUT(float) out, IN(float) x, IN(uint) indices, uint n) {
    int i = global_x;
    if (i < n) out[i] = x[indices[i]];
}
