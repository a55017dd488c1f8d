#define STEPS 255

KERNEL_OF(256, 1) binomial(OUT(float) prices, IN(float) spots, IN(float) strikes, IN(float) years,
                           float rate, float sigma) {
    SHARED float values[STEPS + 1];
    int option = block_x, t = thread_x;
    float dt = years[option] / STEPS, jump = sigma * sqrt(dt);
    float up = 0.5f + 0.5f * (rate - 0.5f * sigma * sigma) * dt / jump;
    float leaf = spots[option] * exp(jump * (2.0f * t - STEPS));
    values[t] = fmax(leaf - strikes[option], 0.0f);
    sync_threads();
    for (int level = STEPS; level >= 1; level--) {
        float value = 0.0f;
        if (t < level) value = up * values[t + 1] + (1.0f - up) * values[t];
        sync_threads();
        if (t < level) values[t] = value;
        sync_threads();
    }
    if (t == 0) prices[option] = values[0] * exp(-rate * years[option]);
}
