#define SLICE_BLOCKS 4

/* A group transforms the luma of one 8 by 8 block. `order` gives each coefficient's place in the zigzag. */
__kernel void transform(__global const uchar4 *pixels, __constant float *cosines, __constant ushort *quantizers,
                        __constant uchar *order, __global short *coefficients, int width) {
    __local float samples[8][9];
    __local float across[8][9];
    const int x = get_local_id(0), y = get_local_id(1);
    const uchar4 rgb = pixels[get_global_id(1) * width + get_global_id(0)];
    samples[y][x] = 0.299f * rgb.x + 0.587f * rgb.y + 0.114f * rgb.z - 128.0f;
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int i = 0; i < 8; i++) sum += samples[y][i] * cosines[x * 8 + i];
    across[y][x] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    sum = 0.0f;
    for (int i = 0; i < 8; i++) sum += across[i][x] * cosines[y * 8 + i];
    const size_t block = get_group_id(1) * get_num_groups(0) + get_group_id(0);
    coefficients[block * 64 + order[y * 8 + x]] = (short)rint(sum / quantizers[y * 8 + x]);
}

typedef struct {
    __global uint *words;
    ulong pending;
    int pending_bits, used, capacity;
} Writer;

/* Counts on past the capacity, so that the host can tell how much room the slice needed. */
void put_bits(Writer *w, uint bits, int count) {
    w->pending = w->pending << count | bits;
    w->pending_bits += count;
    if (w->pending_bits < 32) return;
    w->pending_bits -= 32;
    if (w->used < w->capacity) w->words[w->used] = (uint)(w->pending >> w->pending_bits);
    w->used++;
}

void put_golomb(Writer *w, uint number) {
    int digits = 1;
    while ((number + 1) >> digits) digits++;
    put_bits(w, number + 1, 2 * digits - 1);
}

void put_signed(Writer *w, int number) { put_golomb(w, number > 0 ? 2 * number - 1 : -2 * number); }

/* Prediction restarts in each slice, so that slices can be coded side by side. */
__kernel void encode(__global const short *coefficients, __global uint *stream, __global int *sizes, int capacity, int slices) {
    const int slice = get_global_id(0);
    if (slice >= slices) return;
    Writer w = {stream + (size_t)slice * capacity, 0, 0, 0, capacity};
    int predicted = 0;
    for (int b = 0; b < SLICE_BLOCKS; b++) {
        __global const short *block = coefficients + (slice * SLICE_BLOCKS + b) * 64;
        put_signed(&w, block[0] - predicted);
        predicted = block[0];
        for (int i = 1, last = 0; i < 64; i++) {
            if (!block[i]) continue;
            put_golomb(&w, i - last);
            put_signed(&w, block[i]);
            last = i;
        }
        put_golomb(&w, 0);
    }
    if (w.pending_bits) put_bits(&w, 0, 32 - w.pending_bits);
    sizes[slice] = w.used;
}
