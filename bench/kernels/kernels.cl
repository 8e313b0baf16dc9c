/* With INDIRECT, every id passes through memory, so that no check can be proved needless. */
#ifdef INDIRECT
#define ID(query, axis) ((int)query(axis) + zero[0])
#else
#define ID(query, axis) ((int)query(axis))
#endif

#define KERNEL(name) \
    kernel void name(global const float *a, global const float *b, global float *out, \
                     global const int *zero, int side)
#define GROUP 256
#define TILE 16

KERNEL(add) {
    int i = ID(get_global_id, 0);
    if (i < side * side) out[i] = a[i] + b[i];
}

KERNEL(stencil) {
    int x = ID(get_global_id, 0), y = ID(get_global_id, 1);
    if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
        out[y * side + x] = a[y * side + x - 1] + a[y * side + x + 1] + a[(y - 1) * side + x] +
                            a[(y + 1) * side + x] - 4 * a[y * side + x];
}

KERNEL(reduction) {
    local float sums[GROUP];
    int seat = ID(get_local_id, 0);
    sums[seat] = a[ID(get_global_id, 0)];
    for (int half_way = get_local_size(0) / 2; half_way > 0; half_way /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (seat < half_way) sums[seat] += sums[seat + half_way];
    }
    if (seat == 0) out[ID(get_group_id, 0)] = sums[0];
}

KERNEL(gemm) {
    local float left[TILE][TILE], right[TILE][TILE];
    int x = ID(get_local_id, 0), y = ID(get_local_id, 1);
    int column = ID(get_global_id, 0), row = ID(get_global_id, 1);
    float sum = 0;
    for (int start = 0; start < side; start += TILE) {
        left[y][x] = a[row * side + start + x];
        right[y][x] = b[(start + y) * side + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * side + column] = sum;
}
