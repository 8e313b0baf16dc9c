#define SPEEDS 9

typedef struct {
    int nx, ny;
    float omega, push;
} Params;

__constant int CX[SPEEDS] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__constant int CY[SPEEDS] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant int OPPOSITE[SPEEDS] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
__constant float WEIGHT[SPEEDS] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

float equilibrium(int k, float rho, float ux, float uy) {
    float cu = 3.0f * (CX[k] * ux + CY[k] * uy);
    return WEIGHT[k] * rho * (1.0f + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy));
}

__kernel void stream_and_collide(__global const float *restrict src, __global float *restrict dst,
                                 __global const uchar *restrict solid, const Params p) {
    const int x = get_global_id(0), y = get_global_id(1);
    const int cells = p.nx * p.ny, cell = y * p.nx + x;
    float f[SPEEDS], rho = 0.0f, ux = 0.0f, uy = 0.0f;

    for (int k = 0; k < SPEEDS; k++) {
        int sx = (x - CX[k] + p.nx) % p.nx, sy = (y - CY[k] + p.ny) % p.ny;
        f[k] = src[k * cells + sy * p.nx + sx];
        rho += f[k];
        ux += CX[k] * f[k];
        uy += CY[k] * f[k];
    }
    if (solid[cell]) {
        for (int k = 0; k < SPEEDS; k++) dst[OPPOSITE[k] * cells + cell] = f[k];
        return;
    }
    ux = ux / rho + p.push;
    uy = uy / rho;
    for (int k = 0; k < SPEEDS; k++) dst[k * cells + cell] = f[k] + p.omega * (equilibrium(k, rho, ux, uy) - f[k]);
}
