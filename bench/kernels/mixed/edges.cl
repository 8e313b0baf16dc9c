#define TILE 16
#define RADIUS 2
#define APRON (TILE + 2 * RADIUS)

__constant int BINOMIAL[2 * RADIUS + 1] = {1, 4, 6, 4, 1};

__kernel void blur(__global const uchar *src, __global uchar *dst, int cols, int rows) {
    __local int patch[APRON][APRON];
    const int lx = get_local_id(0), ly = get_local_id(1);
    const int x0 = get_group_id(0) * TILE, y0 = get_group_id(1) * TILE;

    for (int i = ly * TILE + lx; i < APRON * APRON; i += TILE * TILE) {
        int x = clamp(x0 + i % APRON - RADIUS, 0, cols - 1), y = clamp(y0 + i / APRON - RADIUS, 0, rows - 1);
        patch[i / APRON][i % APRON] = src[y * cols + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    int sum = 128;
    for (int dy = 0; dy <= 2 * RADIUS; dy++)
        for (int dx = 0; dx <= 2 * RADIUS; dx++) sum += BINOMIAL[dy] * BINOMIAL[dx] * patch[ly + dy][lx + dx];
    if (x0 + lx < cols && y0 + ly < rows) dst[(y0 + ly) * cols + x0 + lx] = sum >> 8;
}

__kernel void sobel(__global const uchar *src, __global ushort *magnitude, __global uchar *sector, int cols, int rows) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    __global const uchar *up = src + max(y - 1, 0) * cols, *mid = src + y * cols, *down = src + min(y + 1, rows - 1) * cols;
    const int l = max(x - 1, 0), r = min(x + 1, cols - 1);
    int gx = up[r] + 2 * mid[r] + down[r] - up[l] - 2 * mid[l] - down[l];
    int gy = down[l] + 2 * down[x] + down[r] - up[l] - 2 * up[x] - up[r];
    int ax = max(gx, -gx), ay = max(gy, -gy);
    magnitude[y * cols + x] = ax + ay;
    sector[y * cols + x] = 12 * ay < 5 * ax ? 0 : 12 * ax < 5 * ay ? 2 : (gx ^ gy) < 0 ? 3 : 1;
}

__kernel void thin(__global const ushort *magnitude, __global const uchar *sector, __global uchar *edges, int cols, int rows,
                   int low, int high) {
    const int x = get_global_id(0), y = get_global_id(1), at = y * cols + x;
    if (x >= cols || y >= rows) return;
    uchar label = 0;
    int m = magnitude[at];
    if (m > low && x > 0 && y > 0 && x < cols - 1 && y < rows - 1) {
        int across;
        switch (sector[at]) {
        case 0: across = 1; break;
        case 1: across = cols + 1; break;
        case 2: across = cols; break;
        default: across = cols - 1;
        }
        if (m > magnitude[at - across] && m >= magnitude[at + across]) label = m > high ? 255 : 128;
    }
    edges[at] = label;
}
