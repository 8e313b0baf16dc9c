#define BLOCK 16
#define RANGE 8
#define WINDOW (BLOCK + 2 * RANGE)
#define BLOCK_AREA (BLOCK * BLOCK)
#define WINDOW_AREA (WINDOW * WINDOW)

typedef struct {
    short dx, dy;
    int cost;
} Motion;

int distance_between(int a, int b) { return a > b ? a - b : b - a; }

/* A group searches for one macroblock, and each item tries one displacement. */
kernel void full_search(global const uchar *current, global const uchar *reference, global Motion *field, int width, int height,
                        int lambda) {
    local uchar block[BLOCK_AREA];
    local uchar window[WINDOW_AREA];
    local int winner;
    int tx = get_local_id(0), ty = get_local_id(1), tid = ty * BLOCK + tx;
    int left = get_group_id(0) * BLOCK, top = get_group_id(1) * BLOCK;

    if (tid == 0) winner = 0x7fffffff;
    block[tid] = current[(top + ty) * width + left + tx];
    for (int y = ty; y < WINDOW; y += BLOCK)
        for (int x = tx; x < WINDOW; x += BLOCK)
            window[y * WINDOW + x] = reference[clamp(top + y - RANGE, 0, height - 1) * width + clamp(left + x - RANGE, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);

    int cost = lambda * (distance_between(tx, RANGE) + distance_between(ty, RANGE));
    local const uchar *a = block, *b = window + ty * WINDOW + tx;
    for (int y = 0; y < BLOCK; y++, a += BLOCK, b += WINDOW)
        for (int x = 0; x < BLOCK; x++) cost += distance_between(a[x], b[x]);
    atomic_min(&winner, cost << 8 | tid);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (tid == (winner & 255)) {
        global Motion *out = &field[get_group_id(1) * get_num_groups(0) + get_group_id(0)];
        out->dx = tx - RANGE, out->dy = ty - RANGE, out->cost = cost;
    }
}

kernel void compensate(global const uchar *current, global const uchar *reference, global const Motion *field,
                       global short *residual, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    Motion mv = field[y / BLOCK * (width / BLOCK) + x / BLOCK];
    int predicted = reference[clamp(y + mv.dy, 0, height - 1) * width + clamp(x + mv.dx, 0, width - 1)];
    residual[y * width + x] = current[y * width + x] - predicted;
}
