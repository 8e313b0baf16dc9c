#include "../rows.h"
#include <math.h>
#include <stdlib.h>

static float fraction(void) { return random_below(1 << 20) / (float)(1 << 20); }

static Arg random_bytes(size_t count, unsigned limit) {
    unsigned char *bytes = malloc(count);
    for (size_t i = 0; i < count; i++) bytes[i] = random_below(limit);
    return upload(bytes, count);
}

static void lattice(void) {
    int side = shrunk_side(1536), cells = side * side;
    struct {
        int nx, ny;
        float omega, push;
    } params = {side, side, 1.2f, 1e-4f};
    float *rest = malloc(cells * 9 * 4);
    unsigned char *walls = malloc(cells);
    for (int i = 0; i < cells * 9; i++) rest[i] = (i < cells ? 16 : i < 5 * cells ? 4 : 1) * (1 + fraction() / 100) / 36;
    for (int i = 0; i < cells; i++) walls[i] = i < side || (i % side % 96 < 12 && i / side % 96 < 12);
    Arg grids[] = {upload(rest, cells * 9 * 4), zeros(cells * 9 * 4)}, solid = upload(walls, cells);
    for (int i = 0; timing(); i ^= 1)
        LAUNCH("stream_and_collide", PLANE(side, side, 16, 8), grids[i], grids[!i], solid, value(&params, sizeof params));
}

static void paths(void) {
    int count = shrunk(1 << 20), edge_count = 0, (*ranges)[2] = malloc(count * 8);
    for (int v = 0; v < count; v++) {
        ranges[v][0] = edge_count;
        edge_count += ranges[v][1] = 2 + random_below(random_below(16) ? 6 : 48);
    }
    int(*links)[2] = malloc(edge_count * 8);
    for (int e = 0; e < edge_count; e++) links[e][0] = random_below(count), links[e][1] = 1 + random_below(20);
    Arg vertices = upload(ranges, count * 8), edges = upload(links, edge_count * 8);
    Arg cost = zeros(count * 4), tentative = zeros(count * 4), active = zeros(count);
    while (timing()) {
        LAUNCH("seed", LINE(count, 256), cost, tentative, active, INT(4096), INT(count));
        for (int hop = 0; hop < 8; hop++) {
            LAUNCH("expand", LINE(count, 256), vertices, edges, active, cost, tentative, INT(count));
            LAUNCH("settle", LINE(count, 256), cost, tentative, active, INT(count));
        }
    }
}

typedef struct {
    float centre[3], radius;
} Sphere;

typedef struct {
    float low[3];
    int first;
    float high[3];
    int count;
} Node;

static int sorted_axis;

static int by_axis(const void *one, const void *other) {
    float a = ((const Sphere *)one)->centre[sorted_axis], b = ((const Sphere *)other)->centre[sorted_axis];
    return (a > b) - (a < b);
}

/* Makes node `at` and those below it. Returns how many nodes are then in use. */
static int split(Node *nodes, int at, int used, Sphere *spheres, int first, int count, int depth) {
    Node *node = &nodes[at];
    *node = (Node){{INFINITY, INFINITY, INFINITY}, first, {-INFINITY, -INFINITY, -INFINITY}, count};
    for (Sphere *sphere = spheres + first; sphere < spheres + first + count; sphere++)
        for (int axis = 0; axis < 3; axis++) {
            node->low[axis] = fminf(node->low[axis], sphere->centre[axis] - sphere->radius);
            node->high[axis] = fmaxf(node->high[axis], sphere->centre[axis] + sphere->radius);
        }
    if (count <= 4) return used;
    sorted_axis = 2 - depth % 3;
    qsort(spheres + first, count, sizeof *spheres, by_axis);
    node->first = used, node->count = 0;
    used = split(nodes, node->first, used + 2, spheres, first, count / 2, depth + 1);
    return split(nodes, node->first + 1, used, spheres, first + count / 2, count - count / 2, depth + 1);
}

static void rays(void) {
    int side = shrunk_side(1024), count = shrunk(1 << 13);
    Sphere *scene = malloc(count * sizeof *scene);
    Node *tree = malloc(2 * count * sizeof *tree);
    for (int i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) scene[i].centre[axis] = fraction();
        scene[i].radius = (0.15f + 0.2f * fraction()) / cbrtf(count);
    }
    int used = split(tree, 0, 1, scene, 0, count, 0);
    Arg nodes = upload(tree, used * sizeof *tree), spheres = upload(scene, count * sizeof *scene);
    Arg colours = random_floats(count * 4), pixels = zeros(side * side * 4);
    while (timing()) LAUNCH("render", PLANE(side, side, 8, 8), nodes, spheres, colours, pixels, INT(side), INT(side));
}

static void fourier(void) {
    int count = shrunk(1 << 23), length = 256;
    float(*roots)[2] = malloc(length * 8);
    for (int i = 0; i < length; i++) roots[i][0] = cos(2 * M_PI * i / length), roots[i][1] = -sin(2 * M_PI * i / length);
    Arg in = random_floats(2 * count), out = zeros(count * 8), twiddles = upload(roots, length * 8);
    while (timing()) LAUNCH("forward", LINE(count / 4, length / 4), in, out, twiddles, LOCAL_BYTES(length * 8));
}

static void digests(void) {
    int count = shrunk(1 << 21), bitmap_words = 1 << 14;
    struct {
        unsigned char text[28];
        unsigned length;
    } *list = calloc(count, sizeof *list);
    for (int i = 0; i < count; i++) {
        list[i].length = 5 + random_below(12);
        for (unsigned at = 0; at < list[i].length; at++) list[i].text[at] = 'a' + random_below(26);
    }
    Arg words = upload(list, count * sizeof *list), salt = random_bytes(8, 256);
    Arg bitmap = random_ints(bitmap_words, -1), hits = zeros(1024 * 4);
    while (timing()) LAUNCH("match", LINE(count, 128), words, salt, INT(8), bitmap, INT(bitmap_words - 1), hits, INT(count));
}

static void alignment(void) {
    int count = shrunk(1 << 20), length = 64, letters = 24, *table = malloc(letters * letters * 4);
    for (int i = 0; i < letters * letters; i++) table[i] = i / letters == i % letters ? 6 : (int)random_below(6) - 4;
    Arg queries = random_bytes(count, letters), subjects = random_bytes(count, letters);
    Arg substitution = upload(table, letters * letters * 4), scores = zeros(count / length * 4);
    while (timing()) LAUNCH("score_pairs", LINE(count, length), queries, subjects, substitution, scores, INT(3));
}

static void charges(void) {
    int count = shrunk(1 << 18), size = cbrt(6.0 * count), cells = size * size * size, items = shrunk(1 << 17);
    Arg atoms = random_floats(count * 4), grid = zeros(cells * 4), energies = zeros(count * 4);
    while (timing()) {
        LAUNCH("clear_grid", LINE(items, 128), grid, INT(cells));
        LAUNCH("spread", LINE(items, 128), atoms, grid, INT(size), INT(count));
        LAUNCH("interpolate", LINE(items, 128), atoms, grid, energies, INT(size), INT(count));
    }
}

static void covariance(void) {
    int m = shrunk_side(768), n = shrunk_side(512);
    Arg data = random_floats(n * m), mean = zeros(m * 4), centred = zeros(n * m * 4), cov = zeros(m * m * 4);
    while (timing()) {
        LAUNCH("column_means", LINE(m, 256), data, mean, INT(m), INT(n));
        LAUNCH("centre", PLANE(m, n, 32, 8), data, mean, centred, INT(m), INT(n));
        LAUNCH("products", PLANE(m, m, 32, 8), centred, cov, INT(m), INT(n));
    }
}

typedef struct {
    int n;
    float h2;
    Arg u, f, r;
} Level;

static void smooth(const Level *level) {
    int n = level->n;
    for (int colour = 0; colour < 2; colour++)
        LAUNCH("smooth", PLANE((n + 1) / 2, n, 8, 8), level->u, level->f, FLOAT(level->h2), INT(colour), INT(n));
}

static void cycle(const Level *level) {
    int n = level->n;
    smooth(level);
    if (n > 3) {
        LAUNCH("residual", PLANE(n, n, 8, 8), level->u, level->f, level->r, FLOAT(level->h2), INT(n));
        LAUNCH("coarsen", PLANE(n / 2, n / 2, 8, 8), level->r, level[1].f, level[1].u, INT(n));
        cycle(level + 1);
        LAUNCH("refine", PLANE(n, n, 8, 8), level[1].u, level->u, INT(n));
    }
    smooth(level);
}

static void multigrid(void) {
    Level levels[5];
    for (int i = 0, n = 63; n >= 3; i++, n /= 2) {
        int points = (n + 2) * (n + 2);
        levels[i].n = n, levels[i].h2 = 1.0f / ((n + 1) * (n + 1));
        levels[i].u = zeros(points * 4), levels[i].f = random_floats(points), levels[i].r = zeros(points * 4);
    }
    while (timing()) cycle(levels);
}

const Row ROWS[] = {
    {"lattice", lattice, 10},
    {"paths", paths, 4},
    {"rays", rays, 10},
    {"fourier", fourier, 10},
    {"digests", digests, 10},
    {"alignment", alignment, 10},
    {"charges", charges, 10},
    {"covariance", covariance, 10},
    {"multigrid", multigrid, 30},
    {0},
};
