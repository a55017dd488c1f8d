export void dot_int8(uniform int begin, uniform int end, uniform float y[],
                     const uniform int8 weights[], const uniform float scales[],
                     const uniform int8 x[], uniform int columns) {
    for (uniform int row = begin; row < end; row++) {
        int sum = 0;
        foreach (j = 0 ... columns) sum += (int)weights[row * columns + j] * (int)x[j];
        y[row] = (uniform float)reduce_add(sum) * scales[row];
    }
}
