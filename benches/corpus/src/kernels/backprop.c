#define BATCH 16

KERNEL_OF(16, 16) backprop(OUT(float) weights, OUT(float) means, OUT(float) powers, IN(float) inputs,
                           IN(float) outputs, IN(float) errors, uint fan_in, uint fan_out, float rate) {
    SHARED float seen[BATCH][16];
    SHARED float deltas[BATCH][16];
    int tx = thread_x, ty = thread_y, first_in = 16 * block_y, first_out = 16 * block_x;
    int unit = ty * (int)fan_out + first_out + tx;
    seen[ty][tx] = inputs[ty * (int)fan_in + first_in + tx];
    deltas[ty][tx] = errors[unit] * outputs[unit] * (1.0f - outputs[unit]);
    sync_threads();
    float gradient = 0.0f;
#pragma unroll
    for (int b = 0; b < BATCH; b++) gradient += seen[b][ty] * deltas[b][tx];
    gradient /= (float)BATCH;
    int i = (first_in + ty) * (int)fan_out + first_out + tx;
    float mean = 0.9f * means[i] + 0.1f * gradient;
    float power = 0.999f * powers[i] + 0.001f * gradient * gradient;
    weights[i] -= rate * (mean / (sqrt(power) + 1e-8f));
    means[i] = mean;
    powers[i] = power;
}
