#define STATES 16

typedef struct {
    float at[STATES];
} Row;

HELPER float softplus(float x) { return x > 20.0f ? x : log1p(exp(x)); }

KERNEL_OF(64, 1) selective_scan(OUT(float) y, IN(float) x, IN(float) steps, IN(Row) decay, IN(Row) b, IN(Row) c,
                                IN(float) gate, uint token_count, uint channel_count) {
    int channel = global_x, sequence = block_y, tokens = token_count, channels = channel_count;
    if (channel >= channels) return;
    float a[STATES], state[STATES];
#pragma unroll
    for (int s = 0; s < STATES; s++) {
        a[s] = decay[channel].at[s];
        state[s] = 0.0f;
    }
    for (int token = sequence * tokens; token < (sequence + 1) * tokens; token++) {
        int i = token * channels + channel;
        float dt = softplus(steps[i]), input = dt * x[i], sum = 0.0f;
#pragma unroll
        for (int s = 0; s < STATES; s++) {
            state[s] = exp(dt * a[s]) * state[s] + input * b[token].at[s];
            sum += state[s] * c[token].at[s];
        }
        float z = gate[i];
        y[i] = sum * z / (1.0f + exp(-z));
    }
}
