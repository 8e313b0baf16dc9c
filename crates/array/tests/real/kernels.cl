/* Reads to both limits of its halo, treats each end in its own way, and leaves the first sum alone. */
kernel void stencil(global const uint *in, global ulong *sums, int halo, int n, long start) {
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n || start + i == 0)
        return;
    ulong left = i >= halo ? in[i - halo] : 11;
    ulong right = i + halo < n ? in[i + halo] : 13;
    sums[i] = sums[i] * 3 + left * 5 + right * 7 + start + i;
}

/* Leaves both ends of its output alone. */
kernel void inner(global const uint *in, global uint *out, int halo, int n) {
    int i = get_global_id(0);
    if (i >= halo && i + halo < n)
        out[i] = in[i - halo] * 3 + in[i + halo];
}

kernel void low_byte(global const uint *in, global uchar *out) {
    out[get_global_id(0)] = in[get_global_id(0)];
}

kernel __attribute__((reqd_work_group_size(8, 1, 1))) void total(global const uint *in, uint n, local uint *tile,
                                                                 global uint *sum) {
    tile[get_local_id(0)] = get_global_id(0) < n ? in[get_global_id(0)] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        atomic_add(sum, tile[0] + tile[1] + tile[2] + tile[3] + tile[4] + tile[5] + tile[6] + tile[7]);
}

typedef struct {
    uint x, y, z;
} point;

static uint y_of(CLWHY_ARRAY(const point, points), ulong index) {
    uint y = CLWHY_AT(point, points, index++ % CLWHY_LEN(points)).y;
    return y + (uint)index;
}

kernel void gather(global uint *keys, CLWHY_ARRAY(const point, points)) {
    keys[get_global_id(0)] = y_of(CLWHY_PASS(points), keys[get_global_id(0)]);
}

kernel void count(CLWHY_ARRAY(uint, bins), global const uint *keys) {
    atomic_inc(&CLWHY_AT(uint, bins, keys[get_global_id(0)] % CLWHY_LEN(bins)));
}

kernel void transpose(CLWHY_ARRAY(const uint, in), CLWHY_ARRAY(uint, out)) {
    size_t x = get_global_id(0), y = get_global_id(1);
    CLWHY_AT(uint, out, x * get_global_size(1) + y) = CLWHY_AT(uint, in, y * get_global_size(0) + x);
}
