#define ORDER 4
/* Sums in fixed point do not depend on their order. */
#define SCALE 65536.0f

int spline(float position, int size, float *weights) {
    float scaled = (position - floor(position)) * size;
    int cell = (int)scaled;
    float dr = scaled - cell;
    weights[0] = 1.0f - dr;
    weights[1] = dr;
    for (int j = 3; j <= ORDER; j++) {
        float share = 1.0f / (j - 1);
        weights[j - 1] = share * dr * weights[j - 2];
        for (int k = 1; k < j - 1; k++)
            weights[j - k - 1] = share * ((dr + k) * weights[j - k - 2] + (j - k - dr) * weights[j - k - 1]);
        weights[0] *= share * (1.0f - dr);
    }
    return cell % size;
}

int wrap(int index, int size) { return index >= size ? index - size : index; }

__kernel void clear_grid(__global int *restrict grid, int cells) {
    for (int i = get_global_id(0); i < cells; i += get_global_size(0)) grid[i] = 0;
}

__kernel void spread(__global const float4 *restrict atoms, __global int *restrict grid, int size, int count) {
    float wx[ORDER], wy[ORDER], wz[ORDER];
    for (int atom = get_global_id(0); atom < count; atom += get_global_size(0)) {
        float4 a = atoms[atom];
        int x = spline(a.x, size, wx), y = spline(a.y, size, wy), z = spline(a.z, size, wz);
        for (int ix = 0; ix < ORDER; ix++)
            for (int iy = 0; iy < ORDER; iy++) {
                int base = (wrap(x + ix, size) * size + wrap(y + iy, size)) * size;
                float charge = (a.w - 0.5f) * wx[ix] * wy[iy] * SCALE;
                for (int iz = 0; iz < ORDER; iz++) atomic_add(&grid[base + wrap(z + iz, size)], (int)(charge * wz[iz]));
            }
    }
}

__kernel void interpolate(__global const float4 *restrict atoms, __global const int *restrict grid,
                          __global float *restrict energies, int size, int count) {
    float wx[ORDER], wy[ORDER], wz[ORDER];
    for (int atom = get_global_id(0); atom < count; atom += get_global_size(0)) {
        float4 a = atoms[atom];
        int x = spline(a.x, size, wx), y = spline(a.y, size, wy), z = spline(a.z, size, wz);
        float potential = 0.0f;
        for (int ix = 0; ix < ORDER; ix++)
            for (int iy = 0; iy < ORDER; iy++) {
                int base = (wrap(x + ix, size) * size + wrap(y + iy, size)) * size;
                for (int iz = 0; iz < ORDER; iz++) potential += wx[ix] * wy[iy] * wz[iz] * grid[base + wrap(z + iz, size)];
            }
        energies[atom] = (a.w - 0.5f) * potential / SCALE;
    }
}
