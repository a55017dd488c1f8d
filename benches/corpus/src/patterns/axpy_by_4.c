KERNEL axpy_by_4(OUT(float4) y, IN(float4) x, float a, uint quads) {
    int i = global_x;
    if (i >= quads) return;
    float4 p = x[i], q = y[i];
    q.x = fma(a, p.x, q.x), q.y = fma(a, p.y, q.y), q.z = fma(a, p.z, q.z), q.w = fma(a, p.w, q.w);
    y[i] = q;
}
