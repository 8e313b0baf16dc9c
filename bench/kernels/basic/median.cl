kernel void median(global const float *from, global float *to, int side) {
    int x = get_global_id(0), y = get_global_id(1), count = 0;
    float window[9];
    for (int down = -1; down <= 1; down++)
        for (int across = -1; across <= 1; across++)
            window[count++] = from[clamp(y + down, 0, side - 1) * side + clamp(x + across, 0, side - 1)];
    for (int i = 1; i < 9; i++) {
        float next = window[i];
        int j = i - 1;
        for (; j >= 0 && window[j] > next; j--) window[j + 1] = window[j];
        window[j + 1] = next;
    }
    to[y * side + x] = window[4];
}
