HELPER uint pair(uint a, uint b) {
    asm("mul.rn.f16x2 %0, %1, %0; add.rn.f16x2 %0, %0, %1;" : "+r"(b) : "r"(a));
    return b;
}

KERNEL half_pairs(OUT(uint4) out, IN(uint4) a, IN(uint4) b, uint groups) {
    int i = global_x;
    if (i >= groups) return;
    uint4 p = a[i], q = b[i];
    out[i] = make_uint4(pair(p.x, q.x), pair(p.y, q.y), pair(p.z, q.z), pair(p.w, q.w));
}
