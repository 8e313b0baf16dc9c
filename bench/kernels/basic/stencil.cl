kernel void stencil(global const float *from, global float *to, int side) {
    int x = get_global_id(0), y = get_global_id(1), at = y * side + x;
    if (x < 1 || y < 1 || x >= side - 1 || y >= side - 1) return;
    to[at] = 0.2f * (from[at] + from[at - 1] + from[at + 1] + from[at - side] + from[at + side]);
}
