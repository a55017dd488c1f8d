// The gang goes along one row, so that only `x` is gathered.
export void spmv(uniform int begin, uniform int end, uniform float y[], const uniform int starts[],
                 const uniform int columns[], const uniform float a[], const uniform float x[],
                 uniform int n) {
    for (uniform int row = begin; row < end; row++) {
        float sum = 0.0f;
        foreach (e = starts[row] ... starts[row + 1]) sum += a[e] * x[columns[e]];
        y[row] = reduce_add(sum);
    }
}
