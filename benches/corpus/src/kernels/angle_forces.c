typedef struct {
    uint left, centre, right, kind;
} Angle;

typedef struct {
    float stiffness, rest;
} Kind;

HELPER float dot3(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

HELPER float4 minus(float4 a, float4 b) {
    a.x -= b.x, a.y -= b.y, a.z -= b.z, a.w -= b.w;
    return a;
}

HELPER float4 times(float4 a, float s) {
    a.x *= s, a.y *= s, a.z *= s, a.w *= s;
    return a;
}

KERNEL angle_forces(OUT(float4) forces, IN(float4) atoms, IN(Angle) angles, IN(Kind) kinds, uint n) {
    int i = global_x;
    if (i < n) {
        Angle angle = angles[i];
        int kind = angle.kind;
        float stiffness = kinds[kind].stiffness, rest = kinds[kind].rest;
        float4 centre = atoms[(int)angle.centre];
        float4 a = minus(atoms[(int)angle.left], centre), b = minus(atoms[(int)angle.right], centre);
        float aa = dot3(a, a), bb = dot3(b, b), inverse = 1.0f / sqrt(aa * bb);
        float cosine = clamp(dot3(a, b) * inverse, -0.999f, 0.999f);
        float pull = stiffness * (acos(cosine) - rest) / sqrt(1.0f - cosine * cosine);
        forces[2 * i] = times(minus(times(b, inverse), times(a, cosine / aa)), pull);
        forces[2 * i + 1] = times(minus(times(a, inverse), times(b, cosine / bb)), pull);
    }
}
