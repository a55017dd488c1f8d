// kernels.cl in CUDA C. It is built with --fmad=false, as that file turns contraction off.
typedef unsigned long long u64;

__device__ inline u64 wide_x() { return (u64)blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline u64 wide_y() { return (u64)blockIdx.y * blockDim.y + threadIdx.y; }

extern "C" __global__ void saxpy(float a, float* __restrict__ x, const float* __restrict__ y, u64 n) {
    u64 i = wide_x();
    if (i < n) x[i] = fmaf(a, x[i], y[i]);
}

extern "C" __global__ void reduce(float* __restrict__ sums, const float* __restrict__ x) {
    __shared__ float tile[256];
    unsigned t = threadIdx.x;
    tile[t] = x[wide_x()];
    __syncthreads();
    for (unsigned stride = 128; stride > 0; stride /= 2) {
        if (t < stride) tile[t] += tile[t + stride];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = tile[0];
}

extern "C" __global__ void matmul(float* __restrict__ c, const float* __restrict__ a,
                                  const float* __restrict__ b, u64 n) {
    __shared__ float tile_a[16][16], tile_b[16][16];
    unsigned x = threadIdx.x, y = threadIdx.y;
    u64 col = wide_x(), row = wide_y();
    float sum = 0;
    for (u64 start = 0; start < n; start += 16) {
        tile_a[y][x] = a[row * n + start + x];
        tile_b[y][x] = b[(start + y) * n + col];
        __syncthreads();
        #pragma unroll
        for (int k = 0; k < 16; k++) sum = fmaf(tile_a[y][k], tile_b[k][x], sum);
        __syncthreads();
    }
    c[row * n + col] = sum;
}

extern "C" __global__ void transpose(float* __restrict__ out, const float* __restrict__ in, u64 n) {
    __shared__ float tile[16][17];
    unsigned x = threadIdx.x, y = threadIdx.y;
    u64 left = (u64)blockIdx.x * 16, top = (u64)blockIdx.y * 16;
    tile[y][x] = in[(top + y) * n + left + x];
    __syncthreads();
    out[(left + y) * n + top + x] = tile[x][y];
}

extern "C" __global__ void mandelbrot(unsigned* __restrict__ out, u64 n, unsigned limit) {
    u64 col = wide_x(), row = wide_y();
    float step = 3.0f / n, re = -2.0f + (int)col * step, im = -1.5f + (int)row * step;
    float x = 0, y = 0;
    unsigned count = 0;
    while (count < limit && x * x + y * y <= 4.0f) {
        float next = x * x - y * y + re;
        y = 2.0f * x * y + im;
        x = next;
        count++;
    }
    out[row * n + col] = count;
}

extern "C" __global__ void stencil(float* __restrict__ out, const float* __restrict__ in, u64 n) {
    u64 col = wide_x(), row = wide_y(), i = row * n + col;
    if (col > 0 && row > 0 && col < n - 1 && row < n - 1)
        out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

extern "C" __global__ void histogram(unsigned* __restrict__ bins,
                                     const unsigned char* __restrict__ bytes, u64 n) {
    __shared__ unsigned counts[256];
    unsigned t = threadIdx.x;
    counts[t] = 0;
    __syncthreads();
    for (u64 i = wide_x(); i < n; i += (u64)gridDim.x * blockDim.x) atomicAdd(&counts[bytes[i]], 1u);
    __syncthreads();
    atomicAdd(&bins[t], counts[t]);
}

extern "C" __global__ void nbody(float4* __restrict__ pull, const float4* __restrict__ bodies, u64 n) {
    float4 me = bodies[wide_x()];
    float ax = 0, ay = 0, az = 0;
    for (u64 j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
        float square = fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, 0.01f)));
        float scale = other.w / (square * sqrtf(square));
        ax = fmaf(dx, scale, ax);
        ay = fmaf(dy, scale, ay);
        az = fmaf(dz, scale, az);
    }
    pull[wide_x()] = make_float4(ax, ay, az, 0);
}

extern "C" __global__ void activation(float* __restrict__ out, const float* __restrict__ x, u64 n) {
    u64 i = wide_x();
    if (i < n) out[i] = x[i] * tanhf(logf(1.0f + expf(x[i])));
}

extern "C" __global__ void increment(unsigned* __restrict__ counter) {
    counter[0] += 1;
}
