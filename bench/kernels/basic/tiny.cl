kernel void tiny(global const float *from, global float *to, float rate, int count) {
    int i = get_global_id(0);
    if (i < count) to[i] = from[i] * rate + 1;
}
