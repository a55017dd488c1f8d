export void softmax(uniform int begin, uniform int end, uniform float out[],
                    const uniform float x[], uniform int columns) {
    for (uniform int row = begin * columns; row < end * columns; row += columns) {
        float tops = -3.4028235e38f;
        foreach (j = 0 ... columns) tops = max(tops, x[row + j]);
        uniform float top = reduce_max(tops);
        float sums = 0.0f;
        foreach (j = 0 ... columns) {
            float e = exp(x[row + j] - top);
            out[row + j] = e;
            sums += e;
        }
        uniform float scale = 1.0f / reduce_add(sums);
        foreach (j = 0 ... columns) out[row + j] *= scale;
    }
}
