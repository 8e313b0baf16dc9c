#define OUTPUTS 4

typedef struct {
    int channels, filters, height, width, size, pad;
} Layer;

/* NCHW. An item makes one pixel of OUTPUTS feature maps. */
__kernel void conv_relu(__global const float *input, __global const float *weights, __global const float *bias,
                        __global float *output, const Layer l) {
    const int pixel = get_global_id(0), first = get_global_id(1) * OUTPUTS;
    if (pixel >= l.height * l.width) return;
    const int oy = pixel / l.width, ox = pixel % l.width;
    float acc[OUTPUTS];
    for (int o = 0; o < OUTPUTS; o++) acc[o] = bias[first + o];

    for (int c = 0; c < l.channels; c++)
        for (int ky = 0; ky < l.size; ky++)
            for (int kx = 0; kx < l.size; kx++) {
                int iy = oy + ky - l.pad, ix = ox + kx - l.pad;
                if (iy < 0 || iy >= l.height || ix < 0 || ix >= l.width) continue;
                float v = input[(c * l.height + iy) * l.width + ix];
                for (int o = 0; o < OUTPUTS; o++)
                    acc[o] = mad(v, weights[(((first + o) * l.channels + c) * l.size + ky) * l.size + kx], acc[o]);
            }
    for (int o = 0; o < OUTPUTS; o++) output[(first + o) * l.height * l.width + pixel] = fmax(acc[o], 0.0f);
}

__kernel void max_pool(__global const float *input, __global float *output, int height, int width, int total) {
    for (int index = get_global_id(0); index < total; index += get_global_size(0)) {
        int px = index % (width / 2), py = index / (width / 2) % (height / 2), c = index / (width / 2) / (height / 2);
        __global const float *corner = input + (c * height + 2 * py) * width + 2 * px;
        output[index] = fmax(fmax(corner[0], corner[1]), fmax(corner[width], corner[width + 1]));
    }
}
