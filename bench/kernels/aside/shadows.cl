#define SUBPIXELS 16
#define FARTHEST 0xffffffu

typedef struct {
    float m[3][4];
} Transform;

/* Snapping to a subpixel grid makes neighbouring triangles meet without cracks. */
typedef struct {
    int x, y;
    float depth;
} Projected;

__kernel void project(__global const float *vertices, __global Projected *projected, Transform light, int side, int count) {
    const int i = get_global_id(0);
    if (i >= count) return;
    __global const float *v = vertices + 3 * i;
    float seen[3];
    for (int r = 0; r < 3; r++) seen[r] = light.m[r][0] * v[0] + light.m[r][1] * v[1] + light.m[r][2] * v[2] + light.m[r][3];
    projected[i].x = (int)rint(seen[0] * side * SUBPIXELS);
    projected[i].y = (int)rint(seen[1] * side * SUBPIXELS);
    projected[i].depth = clamp(seen[2], 0.0f, 1.0f);
}

__kernel void clear_depth(__global uint *map) { map[get_global_id(0)] = FARTHEST; }

int edge_function(Projected a, Projected b, int x, int y) { return (b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x); }

/* The triangles cover a few texels each, so one item draws a whole one. */
__kernel void rasterize(__global const Projected *projected, __global const uint *indices, __global uint *map, int side, int count) {
    const int t = get_global_id(0);
    if (t >= count) return;
    const Projected a = projected[indices[3 * t]], b = projected[indices[3 * t + 1]], c = projected[indices[3 * t + 2]];
    const int area = edge_function(a, b, c.x, c.y);
    if (area <= 0) return;
    const int left = max(min(a.x, min(b.x, c.x)) / SUBPIXELS, 0), right = min(max(a.x, max(b.x, c.x)) / SUBPIXELS, side - 1);
    const int top = max(min(a.y, min(b.y, c.y)) / SUBPIXELS, 0), bottom = min(max(a.y, max(b.y, c.y)) / SUBPIXELS, side - 1);

    for (int y = top; y <= bottom; y++)
        for (int x = left; x <= right; x++) {
            int px = x * SUBPIXELS + SUBPIXELS / 2, py = y * SUBPIXELS + SUBPIXELS / 2;
            int wa = edge_function(b, c, px, py), wb = edge_function(c, a, px, py), wc = area - wa - wb;
            if ((wa | wb | wc) < 0) continue;
            float depth = (wa * a.depth + wb * b.depth + wc * c.depth) / area;
            atomic_min(&map[y * side + x], (uint)(depth * FARTHEST));
        }
}

/* Nine samples soften the shadow's edge. Whatever lies outside the map is lit. */
__kernel void bake_light(__global const Projected *projected, __global const uint *map, __global uchar *brightness, float bias,
                         int side, int count) {
    const int i = get_global_id(0);
    if (i >= count) return;
    const Projected p = projected[i];
    int lit = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int x = p.x / SUBPIXELS + dx, y = p.y / SUBPIXELS + dy;
            if (x < 0 || y < 0 || x >= side || y >= side || p.depth - bias <= map[y * side + x] / (float)FARTHEST) lit++;
        }
    brightness[i] = 39 + 24 * lit;
}
