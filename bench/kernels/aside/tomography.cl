#define MAX_DETECTORS 1536
#define PI 3.14159265f

/* A group turns the photon counts of one view into attenuations, and applies the ramp filter. */
__kernel void ramp_filter(__global const ushort *counts, __global const float *open_beam, __global float *filtered, int detectors) {
    __local float line[MAX_DETECTORS];
    const int row = get_group_id(0) * detectors;
    for (int d = get_local_id(0); d < detectors; d += get_local_size(0)) line[d] = log(open_beam[d] / fmax((float)counts[row + d], 1.0f));
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int d = get_local_id(0); d < detectors; d += get_local_size(0)) {
        float sum = 0.25f * line[d];
        /* The taps at even distances are zero. */
        for (int other = 1 - d % 2; other < detectors; other += 2) {
            float gap = PI * (d - other);
            sum -= line[other] / (gap * gap);
        }
        filtered[row + d] = sum;
    }
}

/* Parallel beams over half a turn. The slice is in Hounsfield units. */
__kernel void back_project(__global const float *restrict filtered, __constant float2 *directions, __global short *restrict slice,
                           int side, int views, int detectors, float water) {
    const int column = get_global_id(0), row = get_global_id(1);
    if (column >= side || row >= side) return;
    const float x = column - 0.5f * (side - 1), y = row - 0.5f * (side - 1), centre = 0.5f * (detectors - 1);
    float sum = 0.0f;
    for (int view = 0; view < views; view++, filtered += detectors) {
        float place = x * directions[view].x + y * directions[view].y + centre;
        int d = (int)floor(place);
        if (d >= 0 && d + 1 < detectors) sum += mad(place - d, filtered[d + 1] - filtered[d], filtered[d]);
    }
    slice[row * side + column] = (short)clamp(1000.0f * (sum * PI / views - water) / water, -1024.0f, 3071.0f);
}
