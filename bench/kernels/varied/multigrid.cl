/* A grid has n by n points inside a border of zeros. */
#define AT(i, j, n) ((j) * ((n) + 2) + (i))

float around(global const float *u, int i, int j, int n) {
    return u[AT(i - 1, j, n)] + u[AT(i + 1, j, n)] + u[AT(i, j - 1, n)] + u[AT(i, j + 1, n)];
}

kernel void smooth(global float *u, global const float *f, float h2, int colour, int n) {
    int j = get_global_id(1) + 1, i = 2 * get_global_id(0) + 1 + ((j + colour) & 1);
    if (i <= n && j <= n) u[AT(i, j, n)] = 0.25f * (around(u, i, j, n) + h2 * f[AT(i, j, n)]);
}

kernel void residual(global const float *u, global const float *f, global float *r, float h2, int n) {
    int i = get_global_id(0) + 1, j = get_global_id(1) + 1;
    if (i <= n && j <= n) r[AT(i, j, n)] = f[AT(i, j, n)] - (4 * u[AT(i, j, n)] - around(u, i, j, n)) / h2;
}

kernel void coarsen(global const float *r, global float *coarse_f, global float *coarse_u, int n) {
    int i = get_global_id(0) + 1, j = get_global_id(1) + 1, m = n / 2;
    if (i > m || j > m) return;
    coarse_f[AT(i, j, m)] = 0.5f * r[AT(2 * i, 2 * j, n)] + 0.125f * around(r, 2 * i, 2 * j, n);
    coarse_u[AT(i, j, m)] = 0;
}

kernel void refine(global const float *coarse, global float *u, int n) {
    int i = get_global_id(0) + 1, j = get_global_id(1) + 1, m = n / 2;
    if (i > n || j > n) return;
    int west = i / 2, east = (i + 1) / 2, south = j / 2, north = (j + 1) / 2;
    u[AT(i, j, n)] += 0.25f * (coarse[AT(west, south, m)] + coarse[AT(east, south, m)] + coarse[AT(west, north, m)] +
                               coarse[AT(east, north, m)]);
}
