kernel void filter(global const float *signal, global const float *taps, global float *out, int tap_count) {
    global const float *sample = signal + get_global_id(0), *tap = taps, *end = taps + tap_count;
    float sum = 0;
    while (tap < end) sum += *sample++ * *tap++;
    out[get_global_id(0)] = sum;
}
