#define BLOCK 32
#define LANES 64
#define NORM_LANES 256

/* Two weights in each byte. */
typedef struct {
    float scale;
    uchar nibbles[BLOCK / 2];
} Block;

kernel void rms_norm(global const float *x, global const float *gain, global float *y, int n, float epsilon) {
    local float squares[NORM_LANES];
    const int tid = get_local_id(0);
    float sum = 0.0f;
    for (int i = tid; i < n; i += NORM_LANES) sum += x[i] * x[i];
    squares[tid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = NORM_LANES / 2; s > 0; s >>= 1) {
        if (tid < s) squares[tid] += squares[tid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    const float scale = rsqrt(squares[0] / n + epsilon);
    for (int i = tid; i < n; i += NORM_LANES) y[i] = x[i] * scale * gain[i];
}

/* A group makes one output. The weights of all layers share a buffer. */
kernel void matvec(global const char *weights, int offset, global const float *x, global float *y, int columns) {
    local float partial[LANES];
    const int row = get_group_id(0), tid = get_local_id(0), blocks = columns / BLOCK, part = tid % 4 * 4;
    global const Block *w = (global const Block *)(weights + offset) + row * blocks;
    float sum = 0.0f;
    for (int b = tid / 4; b < blocks; b += LANES / 4) {
        global const float *xb = x + b * BLOCK + part;
        float acc = 0.0f;
#pragma unroll
        for (int j = 0; j < 4; j++) {
            int q = w[b].nibbles[part + j];
            acc += ((q & 15) - 7.5f) * xb[j] + ((q >> 4) - 7.5f) * xb[j + BLOCK / 2];
        }
        sum += w[b].scale * acc;
    }
    partial[tid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = LANES / 2; s > 0; s >>= 1) {
        if (tid < s) partial[tid] += partial[tid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (tid == 0) y[row] = partial[0];
}

/* The gates follow the values. */
kernel void hard_swish_gate(global float *hidden, int n) {
    const int i = get_global_id(0);
    if (i >= n) return;
    float g = hidden[n + i];
    hidden[i] *= g * fmin(fmax(g + 3.0f, 0.0f), 6.0f) / 6.0f;
}
