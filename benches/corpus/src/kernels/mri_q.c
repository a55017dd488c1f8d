typedef struct {
    float kx, ky, kz, magnitude;
} Sample;

KERNEL_OF(256, 1) mri_q(OUT(float) real, OUT(float) imag, IN(float) xs, IN(float) ys, IN(float) zs,
                        IN(Sample) samples, uint count) {
    int i = global_x;
    float x = xs[i], y = ys[i], z = zs[i], re = 0.0f, im = 0.0f;
    for (int k = 0; k < count; k++) {
        Sample s = samples[k];
        float angle = 6.2831855f * (s.kx * x + s.ky * y + s.kz * z);
        re += s.magnitude * cos(angle);
        im += s.magnitude * sin(angle);
    }
    real[i] = re;
    imag[i] = im;
}
