KERNEL_OF(256, 1) fast_nbody(OUT(float4) pull, IN(float4) bodies, uint n) {
    float4 me = bodies[global_x], sum = {0.0f, 0.0f, 0.0f, 0.0f};
    for (int j = 0; j < (int)n; j++) {
        float4 other = bodies[j];
        float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
        float square = dx * dx + dy * dy + dz * dz + 0.01f;
        float scale = other.w / (square * sqrt(square));
        sum.x += dx * scale, sum.y += dy * scale, sum.z += dz * scale, sum.w += scale;
    }
    pull[global_x] = sum;
}
