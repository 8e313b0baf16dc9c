kernel void gather(global const float *from, global const int *places, global float *to, float shift) {
    int i = get_global_id(0);
    to[i] = from[places[i]] + shift;
}
