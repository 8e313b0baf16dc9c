#include "../rows.h"
#include <math.h>
#include <stdlib.h>

static float between(float low, float high) { return low + (high - low) * random_below(1 << 20) / (float)(1 << 20); }

static Arg floats_between(size_t count, float low, float high) {
    float *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = between(low, high);
    return upload(values, count * sizeof *values);
}

/* Shaded patches with some noise, as a camera sees them after it has panned. */
static Arg photograph(int side, int pan_x, int pan_y) {
    unsigned char *pixels = malloc(side * side);
    for (int i = 0; i < side * side; i++) {
        int x = i % side + pan_x, y = i / side + pan_y;
        pixels[i] = ((x + y / 3) / 37 * 53 + y / 29 * 97) % 180 + (x + 2 * y) / 4 % 48 + random_below(12);
    }
    return upload(pixels, side * side);
}

static void edges(void) {
    int side = shrunk_side(3072), area = side * side;
    Arg image = photograph(side, 0, 0), blurred = zeros(area), magnitude = zeros(area * 2), sector = zeros(area), map = zeros(area);
    while (timing()) {
        LAUNCH("blur", PLANE(side, side, 16, 16), image, blurred, INT(side), INT(side));
        LAUNCH("sobel", PLANE(side, side, 32, 8), blurred, magnitude, sector, INT(side), INT(side));
        LAUNCH("thin", PLANE(side, side, 32, 8), magnitude, sector, map, INT(side), INT(side), INT(40), INT(120));
    }
}

static void motion(void) {
    int side = shrunk_side(1280);
    Arg reference = photograph(side, 0, 4), current = photograph(side, 3, 2);
    Arg field = zeros(side * side / 256 * 8), residual = zeros(side * side * 2);
    while (timing()) {
        LAUNCH("full_search", PLANE(side, side, 16, 16), current, reference, field, INT(side), INT(side), INT(4));
        LAUNCH("compensate", PLANE(side, side, 16, 16), current, reference, field, residual, INT(side), INT(side));
    }
}

static void options(void) {
    int count = shrunk(1 << 14), leaves = 128;
    struct {
        float spot, strike, sign, up, up_weight, down_weight;
    } *contracts = malloc(count * sizeof *contracts), *c;
    for (c = contracts; c < contracts + count; c++) {
        float dt = between(0.1f, 2) / (leaves - 1), growth = expf(0.03f * dt);
        c->spot = between(20, 200), c->strike = c->spot * between(0.8f, 1.2f), c->sign = random_below(2) ? 1 : -1;
        c->up = expf(between(0.1f, 0.5f) * sqrtf(dt));
        float rises = (growth - 1 / c->up) / (c->up - 1 / c->up);
        c->up_weight = rises / growth, c->down_weight = (1 - rises) / growth;
    }
    Arg book = upload(contracts, count * sizeof *contracts), prices = zeros(count * 4), deltas = zeros(count * 4);
    while (timing()) LAUNCH("american", LINE(count * leaves, leaves), book, prices, deltas);
}

static void risk(void) {
    int scenarios = shrunk(1 << 18), count = 150, factors = 6;
    struct {
        float exposure, threshold, noise;
        int sector;
    } *portfolio = malloc(count * sizeof *portfolio);
    for (int i = 0; i < count; i++) {
        portfolio[i].exposure = between(1, 10), portfolio[i].threshold = between(-3, -1.8f);
        portfolio[i].noise = between(0.7f, 0.9f), portfolio[i].sector = random_below(factors);
    }
    Arg loans = upload(portfolio, count * sizeof *portfolio), streams = random_ints(scenarios * 4, -1);
    Arg cholesky = floats_between(factors * factors, 0.1f, 0.4f), losses = zeros(scenarios * 4), distribution = zeros(512 * 4);
    while (timing()) LAUNCH("simulate", LINE(scenarios, 128), streams, cholesky, loans, INT(count), losses, distribution, FLOAT(2));
}

static void quantized(void) {
    int width = 2 * shrunk_side(1024), hidden = 3 * width, layers = 3;
    int matrix = width * hidden / 32, count = layers * 3 * matrix;
    struct {
        float scale;
        unsigned char nibbles[16];
    } *blocks = malloc(count * sizeof *blocks);
    for (int i = 0; i < count; i++) {
        blocks[i].scale = between(0.1f, 0.3f) / sqrtf(width);
        for (int j = 0; j < 16; j++) blocks[i].nibbles[j] = random_below(256);
    }
    Arg weights = upload(blocks, count * sizeof *blocks), gain = floats_between(width, 0.8f, 1.2f);
    Arg embedding = floats_between(width, -1, 1), state = zeros(width * 4), normed = zeros(width * 4), wide = zeros(hidden * 8);
    while (timing())
        for (int layer = 0; layer < layers; layer++) {
            int up = layer * 3 * matrix * sizeof *blocks, down = up + 2 * matrix * sizeof *blocks;
            LAUNCH("rms_norm", LINE(256, 256), layer ? state : embedding, gain, normed, INT(width), FLOAT(1e-5f));
            LAUNCH("matvec", LINE(2 * hidden * 64, 64), weights, INT(up), normed, wide, INT(width));
            LAUNCH("hard_swish_gate", LINE(hidden, 256), wide, INT(hidden));
            LAUNCH("matvec", LINE(width * 64, 64), weights, INT(down), wide, state, INT(hidden));
        }
}

static void convolution(void) {
    enum { LAYERS = 3 };
    struct {
        int channels, filters, height, width, size, pad;
    } layers[LAYERS], *l;
    int side = shrunk_side(224), channels = 3;
    Arg maps[LAYERS + 1] = {random_floats(channels * side * side)}, weights[LAYERS], biases[LAYERS], raw[LAYERS];
    for (int i = 0; i < LAYERS; i++, side /= 2) {
        l = &layers[i];
        l->channels = channels, l->filters = channels = 16 << i, l->height = l->width = side;
        l->size = i ? 3 : 5, l->pad = l->size / 2;
        weights[i] = floats_between(l->filters * l->channels * l->size * l->size, -0.2f, 0.2f);
        biases[i] = floats_between(l->filters, -0.1f, 0.1f);
        raw[i] = zeros(l->filters * side * side * 4), maps[i + 1] = zeros(l->filters * side * side);
    }
    while (timing())
        for (int i = 0; i < LAYERS; i++) {
            l = &layers[i];
            int area = l->height * l->width, pooled = l->filters * area / 4;
            LAUNCH("conv_relu", PLANE(area, l->filters / 4, 64, 1), maps[i], weights[i], biases[i], raw[i], value(l, sizeof *l));
            LAUNCH("max_pool", LINE(pooled, 256), raw[i], maps[i + 1], INT(l->height), INT(l->width), INT(pooled));
        }
}

typedef struct {
    int feature;
    float threshold;
    int left, right;
} Split;

enum { FEATURES = 28, DEEPEST = 8 };

/* Makes a subtree from node `at` on. Returns the first node after it. */
static int grow(Split *tree, int at, int depth) {
    if (depth == DEEPEST || (depth > 2 && !random_below(5))) {
        tree[at] = (Split){-1, between(-1, 1)};
        return at + 1;
    }
    tree[at].feature = random_below(FEATURES), tree[at].threshold = between(0.1f, 0.9f);
    tree[at].left = at + 1, tree[at].right = grow(tree, at + 1, depth + 1);
    return grow(tree, tree[at].right, depth + 1);
}

static void forest(void) {
    int count = shrunk(1 << 16), trees = 100, used = 0, *firsts = malloc(trees * 4);
    Split *splits = malloc(trees * (2 << DEEPEST) * sizeof *splits);
    for (int t = 0; t < trees; t++) firsts[t] = used, used += grow(splits + used, 0, 0);
    Arg nodes = upload(splits, used * sizeof *splits), roots = upload(firsts, trees * 4), samples = random_floats(count * FEATURES);
    Arg margins = zeros(count * 16), labels = zeros(count * 4);
    while (timing()) LAUNCH("classify", LINE(count, 128), nodes, roots, INT(trees), samples, INT(FEATURES), margins, labels, INT(count));
}

/* Atoms sit near half of the 27 sites in each cell, so no two are close. */
static void liquid(void) {
    int side = cbrt(shrunk(1 << 14)), cells = side * side * side, count = 0, *starts = malloc((cells + 1) * 4);
    float(*places)[4] = malloc(cells * 27 * 16), (*mixed)[2] = malloc(9 * 8);
    for (int cell = 0; cell < cells; cell++) {
        starts[cell] = count;
        for (int site = 0; site < 27; site++) {
            if (random_below(2)) continue;
            for (int axis = 0, c = cell, s = site; axis < 3; axis++, c /= side, s /= 3)
                places[count][axis] = c % side + (s % 3 + between(0.4f, 0.6f)) / 3;
            places[count++][3] = random_below(3);
        }
    }
    starts[cells] = count;
    for (int i = 0; i < 9; i++) mixed[i][0] = powf(0.28f + 0.01f * (i / 3 + i % 3), 2), mixed[i][1] = sqrtf((1 + i / 3) * (1 + i % 3));
    Arg atoms = upload(places, count * 16), cell_start = upload(starts, (cells + 1) * 4);
    Arg pairs = upload(mixed, 9 * 8), forces = zeros(count * 16);
    while (timing()) LAUNCH("lennard_jones", LINE(count, 128), atoms, cell_start, pairs, forces, INT(side), INT(count));
}

static void join(void) {
    int rows = shrunk(1 << 23), customers = shrunk(1 << 20), slots = 1, groups = 25 * 7;
    while (slots < customers) slots *= 2;
    unsigned(*hashed)[2] = calloc(slots, 8);
    for (unsigned key = 1; key <= (unsigned)customers; key++) {
        if (random_below(5) >= 3) continue;
        unsigned at = (key * 2654435761u >> 8) % slots;
        while (hashed[at][0]) at = (at + 1) % slots;
        hashed[at][0] = key, hashed[at][1] = random_below(25);
    }
    unsigned *keys = malloc(rows * 4);
    unsigned short *days = malloc(rows * 2);
    unsigned char *percents = malloc(rows);
    for (int i = 0; i < rows; i++) keys[i] = 1 + random_below(customers), days[i] = random_below(7 * 365), percents[i] = random_below(11);
    Arg customer = upload(keys, rows * 4), day = upload(days, rows * 2), discount = upload(percents, rows);
    Arg price = random_ints(rows, 10000), table = upload(hashed, slots * 8), revenue = zeros(groups * 4);
    while (timing()) {
        LAUNCH("reset", LINE(groups, 64), revenue);
        LAUNCH("revenue_by_nation", LINE(rows / 16, 256), customer, day, price, discount, INT(rows), table, INT(slots - 1), INT(400),
               INT(2000), revenue);
    }
}

static void unpack(void) {
    int count = shrunk(1 << 14), page_size = 512;
    unsigned char *stream = malloc(2 * count * page_size), *out = stream;
    unsigned *starts = malloc((count + 1) * 4);
    for (int page = 0; page < count; page++) {
        starts[page] = out - stream;
        for (int made = 0, is_last = 0; !is_last;) {
            int literals = made ? random_below(random_below(4) ? 4 : 16) : 8, length = 3 + random_below(16);
            is_last = made + literals + length > page_size;
            if (made + literals > page_size) literals = page_size - made;
            *out++ = literals << 4 | (length - 3);
            for (int i = 0; i < literals; i++) *out++ = 'a' + random_below(26);
            int back = 1 + random_below(made + literals);
            if (!is_last) *out++ = back, *out++ = back >> 8;
            made += literals + length;
        }
    }
    size_t size = starts[count] = out - stream;
    Arg packed = upload(stream, size), offsets = upload(starts, (count + 1) * 4);
    Arg pages = zeros(count * page_size), lengths = zeros(count * 4);
    while (timing()) LAUNCH("decompress", LINE(count, 64), packed, offsets, pages, INT(page_size), lengths, INT(count));
}

static void mixer(void) {
    int count = 192, frames = 256, sections = 4, samples = 1 << 18;
    struct {
        unsigned start, length, phase, increment;
        float left, right;
    } *playing = calloc(count, sizeof *playing);
    for (int v = 0; v < count; v++) {
        playing[v].length = 2000 + random_below(30000), playing[v].start = random_below(samples - playing[v].length);
        playing[v].increment = 2048 + random_below(6144), playing[v].left = between(0, 1), playing[v].right = 1 - playing[v].left;
    }
    float(*peaks)[7] = calloc(count * sections, sizeof *peaks);
    for (int i = 0; i < count * sections; i++) {
        float angle = between(0.05f, 2), width = sinf(angle) / 2, boost = between(0.7f, 1.4f), a0 = 1 + width / boost;
        peaks[i][0] = (1 + width * boost) / a0, peaks[i][2] = (1 - width * boost) / a0;
        peaks[i][1] = peaks[i][3] = -2 * cosf(angle) / a0, peaks[i][4] = (1 - width / boost) / a0;
    }
    Arg voices = upload(playing, count * sizeof *playing), filters = upload(peaks, count * sections * sizeof *peaks);
    Arg bank = random_ints(samples / 2, -1), tracks = zeros(count * frames * 4), pcm = zeros(frames * 4);
    while (timing()) {
        LAUNCH("resample", PLANE(count, frames, 32, 4), bank, voices, tracks, INT(count));
        LAUNCH("equalize", LINE(count, 32), tracks, filters, voices, INT(count), INT(frames));
        LAUNCH("mix_down", LINE(frames, 64), tracks, voices, pcm, INT(count), FLOAT(0.05f));
    }
}

static void tracking(void) {
    int count = 500, scans = 8, seen = 64;
    struct {
        float x[4], covariance[4][4];
        int misses;
    } *targets = calloc(count, sizeof *targets);
    for (int t = 0; t < count; t++)
        for (int i = 0; i < 4; i++) targets[t].x[i] = i < 2 ? between(0, 100) : between(-2, 2), targets[t].covariance[i][i] = 4;
    Arg tracks = upload(targets, count * sizeof *targets), detections = floats_between(scans * seen * 2, 0, 100);
    while (timing())
        for (int scan = 0; scan < scans; scan++) {
            LAUNCH("predict", LINE(count, 64), tracks, FLOAT(0.1f), FLOAT(0.5f), INT(count));
            LAUNCH("update", LINE(count, 64), tracks, detections, INT(scan * seen), INT(seen - scan % 3 * 5), FLOAT(2), FLOAT(9),
                   INT(count));
        }
}

const Row ROWS[] = {
    {"edges", edges, 10},
    {"motion", motion, 10},
    {"options", options, 10},
    {"risk", risk, 10},
    {"quantized", quantized, 10},
    {"convolution", convolution, 10},
    {"forest", forest, 10},
    {"liquid", liquid, 10},
    {"join", join, 10},
    {"unpack", unpack, 10},
    {"mixer", mixer, 30},
    {"tracking", tracking, 30},
    {0},
};
