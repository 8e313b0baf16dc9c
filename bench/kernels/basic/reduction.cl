kernel void reduction(global const float *values, global float *sums, local float *part, int count) {
    int me = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < count; i += get_global_size(0)) sum += values[i];
    part[me] = sum;
    for (int half_size = get_local_size(0) / 2; half_size > 0; half_size >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < half_size) part[me] += part[me + half_size];
    }
    if (me == 0) sums[get_group_id(0)] = part[0];
}
