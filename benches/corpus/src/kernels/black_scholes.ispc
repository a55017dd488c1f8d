static inline float normal(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * abs(d));
    float series = k * (0.31938154f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302745f))));
    float tail = 0.3989423f * exp(-0.5f * d * d) * series;
    return d > 0.0f ? 1.0f - tail : tail;
}

export void black_scholes(uniform int begin, uniform int end, uniform float calls[],
                          uniform float puts[], const uniform float spots[],
                          const uniform float strikes[], const uniform float years[],
                          uniform float rate, uniform float sigma, uniform int n) {
    foreach (i = begin ... end) {
        float s = spots[i], x = strikes[i], t = years[i];
        float spread = sigma * sqrt(t);
        float d1 = (log(s / x) + (rate + 0.5f * sigma * sigma) * t) / spread;
        float n1 = normal(d1), n2 = normal(d1 - spread);
        float discounted = x * exp(-rate * t);
        calls[i] = s * n1 - discounted * n2;
        puts[i] = discounted * (1.0f - n2) - s * (1.0f - n1);
    }
}
