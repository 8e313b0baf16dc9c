#define N 256
#define QUARTER (N / 4)

float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

void butterfly(float2 *v) {
    float2 a = v[0] + v[2], b = v[0] - v[2], c = v[1] + v[3], d = (v[1] - v[3]).yx * (float2)(1.0f, -1.0f);
    v[0] = a + c;
    v[1] = b + d;
    v[2] = a - c;
    v[3] = b - d;
}

void exchange(float2 *v, __local float2 *lds, uint to, uint stride, uint me) {
    for (uint r = 0; r < 4; r++) lds[to + r * stride] = v[r];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint r = 0; r < 4; r++) v[r] = lds[me + r * QUARTER];
    barrier(CLK_LOCAL_MEM_FENCE);
}

__kernel __attribute__((reqd_work_group_size(QUARTER, 1, 1)))
void forward(__global const float2 *restrict in, __global float2 *restrict out, __global const float2 *restrict twiddles,
             __local float2 *lds) {
    const uint me = get_local_id(0);
    float2 v[4];
    in += get_group_id(0) * N;
    out += get_group_id(0) * N;

    for (uint r = 0; r < 4; r++) v[r] = in[me + r * QUARTER];
    for (uint span = 1; span < N; span <<= 2) {
        uint k = me & (span - 1);
        for (uint r = 1; r < 4; r++) v[r] = times(v[r], twiddles[r * k * (QUARTER / span)]);
        butterfly(v);
        exchange(v, lds, ((me - k) << 2) + k, span, me);
    }
    for (uint r = 0; r < 4; r++) out[me + r * QUARTER] = v[r];
}
