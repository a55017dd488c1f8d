typedef struct {
    ulong a, b, c, d;
} State;

HELPER void sip_round(State* s) {
    s->a += s->b;
    s->b = rotate(s->b, (ulong)13) ^ s->a;
    s->a = rotate(s->a, (ulong)32);
    s->c += s->d;
    s->d = rotate(s->d, (ulong)16) ^ s->c;
    s->a += s->d;
    s->d = rotate(s->d, (ulong)21) ^ s->a;
    s->c += s->b;
    s->b = rotate(s->b, (ulong)17) ^ s->c;
    s->c = rotate(s->c, (ulong)32);
}

HELPER void absorb(State* s, ulong word) {
    s->d ^= word;
    sip_round(s);
    sip_round(s);
    s->a ^= word;
}

KERNEL siphash(OUT(ulong) tags, IN(ulong) words, IN(uint) starts, ulong k0, ulong k1, uint n) {
    int i = global_x;
    if (i >= n) return;
    int begin = starts[i], end = starts[i + 1];
    State s = {k0 ^ 0x736f6d6570736575UL, k1 ^ 0x646f72616e646f6dUL, k0 ^ 0x6c7967656e657261UL,
               k1 ^ 0x7465646279746573UL};
    for (int j = begin; j < end; j++) absorb(&s, words[j]);
    absorb(&s, (ulong)(end - begin) * 8 << 56);
    s.c ^= 0xff;
#pragma unroll
    for (int j = 0; j < 4; j++) sip_round(&s);
    tags[i] = s.a ^ s.b ^ s.c ^ s.d;
}
