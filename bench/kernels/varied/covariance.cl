typedef float real;

__kernel void column_means(__global real *data, __global real *mean, int m, int n) {
    int j = get_global_id(0);
    if (j < m) {
        mean[j] = 0.0f;
        for (int i = 0; i < n; i++) mean[j] += data[i * m + j];
        mean[j] /= (real)n;
    }
}

__kernel void centre(__global real *data, __global real *mean, __global real *centred, int m, int n) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < m) centred[i * m + j] = data[i * m + j] - mean[j];
}

__kernel void products(__global real *centred, __global real *cov, int m, int n) {
    int j2 = get_global_id(0), j1 = get_global_id(1);
    if (j1 <= j2 && j2 < m) {
        cov[j1 * m + j2] = 0.0f;
        for (int i = 0; i < n; i++) cov[j1 * m + j2] += centred[i * m + j1] * centred[i * m + j2];
        cov[j1 * m + j2] /= (real)(n - 1);
        cov[j2 * m + j1] = cov[j1 * m + j2];
    }
}
