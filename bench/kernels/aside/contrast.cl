#define TILE 64
#define LEVELS 256

/* Adaptive equalization. A group of LEVELS items makes the tone curve of one tile. */
__kernel void tone_curves(__global const uchar *image, __global uchar *curves, int width, int height, float clip_factor) {
    __local int bins[LEVELS];
    __local int excess;
    const int level = get_local_id(1) * get_local_size(0) + get_local_id(0);
    const int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    const int right = min(left + TILE, width), bottom = min(top + TILE, height);
    const int area = (right - left) * (bottom - top);
    bins[level] = 0;
    if (level == 0) excess = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int y = top + get_local_id(1); y < bottom; y += get_local_size(1))
        for (int x = left + get_local_id(0); x < right; x += get_local_size(0)) atomic_inc(&bins[image[y * width + x]]);
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Without a limit, the noise in flat areas would be stretched too. */
    const int limit = max((int)(clip_factor * area / LEVELS), 1), mine = bins[level];
    if (mine > limit) atomic_add(&excess, mine - limit);
    barrier(CLK_LOCAL_MEM_FENCE);
    bins[level] = min(mine, limit) + excess / LEVELS + (level < excess % LEVELS);

    for (int reach = 1; reach < LEVELS; reach <<= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int below = level >= reach ? bins[level - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        bins[level] += below;
    }
    curves[(get_group_id(1) * get_num_groups(0) + get_group_id(0)) * LEVELS + level] = bins[level] * (LEVELS - 1) / area;
}

/* Blends the curves of the four nearest tiles, so that no seams show. */
__kernel void remap(__global const uchar *image, __global const uchar *curves, __global uchar *result, int width, int height,
                    int tiles_x, int tiles_y) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const float u = (x + 0.5f) / TILE - 0.5f, v = (y + 0.5f) / TILE - 0.5f;
    const int tx = (int)floor(u), ty = (int)floor(v);
    const float fx = u - tx, fy = v - ty;
    const int west = max(tx, 0), east = min(tx + 1, tiles_x - 1), north = max(ty, 0), south = min(ty + 1, tiles_y - 1);

    __global const uchar *tone = curves + image[y * width + x];
    float upper = (1.0f - fx) * tone[(north * tiles_x + west) * LEVELS] + fx * tone[(north * tiles_x + east) * LEVELS];
    float lower = (1.0f - fx) * tone[(south * tiles_x + west) * LEVELS] + fx * tone[(south * tiles_x + east) * LEVELS];
    result[y * width + x] = (uchar)((1.0f - fy) * upper + fy * lower + 0.5f);
}
