KERNEL_OF(128, 1) lennard_jones(OUT(float4) forces, IN(float4) atoms, IN(uint) neighbours, uint count,
                                float cutoff, uint n) {
    int i = global_x;
    if (i >= n) return;
    float4 here = atoms[i], force = {0.0f, 0.0f, 0.0f, 0.0f};
    for (int j = 0; j < count; j++) {
        float4 other = atoms[neighbours[j * (int)n + i]];
        float dx = here.x - other.x, dy = here.y - other.y, dz = here.z - other.z;
        float r2 = dx * dx + dy * dy + dz * dz;
        if (r2 < cutoff * cutoff) {
            float inverse2 = 1.0f / r2, inverse6 = inverse2 * inverse2 * inverse2;
            float strength = inverse2 * inverse6 * (48.0f * inverse6 - 24.0f);
            force.x += dx * strength;
            force.y += dy * strength;
            force.z += dz * strength;
        }
    }
    forces[i] = force;
}
