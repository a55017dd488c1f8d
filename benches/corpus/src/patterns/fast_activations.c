KERNEL fast_activations(OUT(float) out, IN(float) input, uint n) {
    int i = global_x;
    if (i >= n) return;
    float x = input[i], gelu = 0.5f * x * (1.0f + tanh(0.7978846f * (x + 0.044715f * x * x * x)));
    out[i] = gelu + 1.0f / (1.0f + exp(-x)) + log(1.0f + exp(x));
}
