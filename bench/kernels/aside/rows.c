#include "../rows.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static float between(float low, float high) { return low + (high - low) * random_below(1 << 20) / (float)(1 << 20); }

static Arg floats_between(size_t count, float low, float high) {
    float *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = between(low, high);
    return upload(values, count * sizeof *values);
}

/* From 0 to 199: rings on a tiled floor, with some grain. */
static int scene(int x, int y) { return (x * x + y * y) / 4096 % 64 + (x / 45 * 7 + y / 83 * 3) % 5 * 30 + random_below(16); }

static void contrast(void) {
    int side = shrunk_side(3600), tiles = (side + 63) / 64;
    unsigned char *pixels = malloc(side * side);
    for (int i = 0; i < side * side; i++) pixels[i] = 30 + scene(i % side, i / side) / 2;
    Arg image = upload(pixels, side * side), curves = zeros(tiles * tiles * 256), result = zeros(side * side);
    while (timing()) {
        LAUNCH("tone_curves", PLANE(tiles * 16, tiles * 16, 16, 16), image, curves, INT(side), INT(side), FLOAT(3));
        LAUNCH("remap", PLANE(side, side, 32, 8), image, curves, result, INT(side), INT(side), INT(tiles), INT(tiles));
    }
}

/* Most links stay within a community, and a few vertices are hubs. */
static void triangles(void) {
    enum { MOST_LINKS = 96 };
    int vertices = shrunk(1 << 18), edges = 0, *firsts = malloc((vertices + 1) * 4), *links = calloc(vertices, 4);
    int *from = malloc(vertices * MOST_LINKS * 4), *to = malloc(vertices * MOST_LINKS * 4);
    for (int u = 0; u < vertices; u++) {
        firsts[u] = edges;
        for (int left = random_below(random_below(32) ? 20 : MOST_LINKS), v = u; left > 0; left--) {
            v += 1 + random_below(left > 2 ? 5 : vertices / 8);
            if (v >= vertices) break;
            from[edges] = u, to[edges++] = v, links[u]++, links[v]++;
        }
    }
    firsts[vertices] = edges;
    Arg offsets = upload(firsts, (vertices + 1) * 4), sources = upload(from, edges * 4), targets = upload(to, edges * 4);
    Arg degrees = upload(links, vertices * 4), counts = zeros(vertices * 4), coefficients = zeros(vertices * 4);
    while (timing()) {
        LAUNCH("clear_counts", LINE(vertices, 0), counts, INT(vertices));
        LAUNCH("intersect", LINE(edges, 128), offsets, sources, targets, counts, INT(edges));
        LAUNCH("clustering", LINE(vertices, 0), counts, degrees, coefficients, INT(vertices));
    }
}

/* A dam breaks upstream of some blocks of houses. */
static void flood(void) {
    int side = shrunk_side(1536), area = side * side, groups = (area + 2047) / 2048;
    float(*water)[3] = calloc(area, sizeof *water);
    unsigned char *solid = malloc(area);
    for (int i = 0; i < area; i++) {
        int x = i % side, y = i / side;
        solid[i] = x > side / 3 && x % 24 < 9 && y % 20 < 11;
        if (!solid[i]) water[i][0] = x < side / 3 ? between(3.9f, 4.1f) : 0.2f;
    }
    Arg cells[2] = {upload(water, area * 12), zeros(area * 12)}, walls = upload(solid, area);
    Arg speeds = zeros(groups * 4), dt = zeros(4), elapsed = zeros(4);
    for (int now = 0; timing(); now = !now) {
        LAUNCH("wave_speeds", LINE(groups * 256, 256), cells[now], speeds, INT(area));
        LAUNCH("choose_step", LINE(256, 256), speeds, INT(groups), FLOAT(2), dt, elapsed);
        LAUNCH("advance", PLANE(side, side, 32, 4), cells[now], cells[!now], walls, dt, FLOAT(2), INT(side), INT(side));
    }
}

static void attention(void) {
    enum { HEAD = 64, PAGE = 16 };
    struct {
        int heads, kv_heads, pages_per_sequence;
        float scale;
    } m = {16, 4, 40, 0.125f};
    int sequences = shrunk_side(64), slots = sequences * m.pages_per_sequence, projections = m.heads + 2 * m.kv_heads;
    int *table = malloc(slots * 4), *tokens = malloc(sequences * 4);
    /* A server that has run for a while hands out its pages in no order. */
    for (int i = 0; i < slots; i++) {
        int other = random_below(i + 1);
        table[i] = i, table[i] = table[other], table[other] = i;
    }
    for (int s = 0; s < sequences; s++) tokens[s] = 1 + random_below(m.pages_per_sequence * PAGE);
    Arg pages = upload(table, slots * 4), lengths = upload(tokens, sequences * 4), model = value(&m, sizeof m);
    Arg keys = floats_between(slots * m.kv_heads * PAGE * HEAD, -2, 2), values = floats_between(slots * m.kv_heads * PAGE * HEAD, -1, 1);
    Arg projected = floats_between(sequences * projections * HEAD, -2, 2);
    Arg queries = zeros(sequences * m.heads * HEAD * 4), output = zeros(sequences * m.heads * HEAD * 4);
    Range pairs = {3, {HEAD / 2, projections, sequences}, {HEAD / 2, 4, 1}};
    while (timing()) {
        LAUNCH("rope_and_append", pairs, projected, pages, lengths, queries, keys, values, model);
        LAUNCH("attend", PLANE(m.heads * HEAD, sequences, HEAD, 1), queries, keys, values, pages, lengths, output, model);
    }
}

static void clusters(void) {
    enum { DIMS = 12, BLOBS = 25 };
    int count = shrunk(1 << 20), k = 40;
    float blobs[BLOBS][DIMS], *columns = malloc(count * DIMS * 4), *seeds = malloc(k * DIMS * 4);
    for (int i = 0; i < BLOBS * DIMS; i++) blobs[i / DIMS][i % DIMS] = between(0.2f, 0.8f);
    for (int p = 0; p < count; p++)
        for (int d = 0, blob = random_below(BLOBS); d < DIMS; d++) columns[d * count + p] = blobs[blob][d] + between(-0.2f, 0.2f);
    for (int i = 0; i < k * DIMS; i++) seeds[i] = columns[i % DIMS * count + i / DIMS];
    Arg points = upload(columns, count * DIMS * 4), centroids = upload(seeds, k * DIMS * 4), membership = zeros(count);
    Arg sums = zeros(k * DIMS * 4), sizes = zeros(k * 4), moved = zeros(4), last_moved = zeros(4);
    while (timing()) {
        LAUNCH("assign", LINE(count / 8, 256), points, centroids, membership, sums, sizes, moved, INT(count), INT(k));
        LAUNCH("recentre", LINE(k, 64), centroids, sums, sizes, moved, last_moved, INT(k));
    }
}

static void cloth(void) {
    enum { SIDE = 60, COUNT = SIDE * SIDE, COLOURS = 8, SPHERES = 3 };
    static const int reach[COLOURS / 2][2] = {{1, 0}, {0, 1}, {1, 1}, {-1, 1}};
    float spacing = 2.0f / SIDE, (*flat)[4] = malloc(COUNT * 16), (*balls)[4] = malloc(SPHERES * 16);
    for (int i = 0; i < COUNT; i++)
        flat[i][0] = i % SIDE * spacing, flat[i][1] = 1, flat[i][2] = i / SIDE * spacing, flat[i][3] = i >= SIDE || i % 10;
    for (int s = 0; s < SPHERES; s++) balls[s][0] = 0.4f + 0.6f * s, balls[s][1] = 0.6f, balls[s][2] = between(0.6f, 1.6f), balls[s][3] = 0.35f;
    struct {
        int a, b;
        float rest, stiffness;
    } *mesh = malloc(4 * COUNT * sizeof *mesh), *link = mesh;
    int firsts[COLOURS + 1] = {0};
    for (int colour = 0; colour < COLOURS; firsts[++colour] = link - mesh)
        for (int i = 0; i < COUNT; i++) {
            int x = i % SIDE, y = i / SIDE, dx = reach[colour / 2][0], dy = reach[colour / 2][1];
            if ((dy ? y : x) % 2 != colour % 2 || x + dx < 0 || x + dx >= SIDE || y + dy >= SIDE) continue;
            link->a = i, link->b = i + dy * SIDE + dx, link->rest = spacing * hypotf(dx, dy);
            link++->stiffness = dx && dy ? 0.5f : 1;
        }
    Arg previous = upload(memcpy(malloc(COUNT * 16), flat, COUNT * 16), COUNT * 16), positions = upload(flat, COUNT * 16);
    Arg links = upload(mesh, firsts[COLOURS] * sizeof *mesh), spheres = upload(balls, SPHERES * 16);
    for (int frame = 0; timing(); frame++) {
        LAUNCH("integrate", LINE(COUNT, 64), positions, previous, FLOAT(1 / 120.0f), FLOAT(0.99f), FLOAT(2 * sinf(frame / 20.0f)), INT(COUNT));
        for (int pass = 0; pass < 2 * COLOURS; pass++) {
            int first = firsts[pass % COLOURS], count = firsts[pass % COLOURS + 1] - first;
            LAUNCH("relax", LINE(count, 64), positions, links, INT(first), INT(count));
        }
        LAUNCH("collide", LINE(COUNT, 64), positions, spheres, INT(SPHERES), FLOAT(0), INT(COUNT));
    }
}

/* Hills under a low sun. */
static void shadows(void) {
    int grid = shrunk_side(768), side = shrunk_side(2560), count = grid * grid, faces = 2 * (grid - 1) * (grid - 1);
    float(*ground)[3] = malloc(count * 12), light[3][4] = {{0.6f, 0.15f, -0.8f, 0.1f}, {-0.25f, 1, 0, 0.1f}, {-0.6f, -0.15f, -0.45f, 0.87f}};
    unsigned *corners = malloc(faces * 12), *face = corners;
    for (int i = 0; i < count; i++) {
        float x = ground[i][0] = (float)(i % grid) / grid, y = ground[i][1] = (float)(i / grid) / grid;
        ground[i][2] = 0.08f * sinf(14 * x) * cosf(9 * y) + 0.015f * sinf(47 * x + 31 * y) + between(0, 0.2f) / grid;
        if (i % grid == grid - 1 || i / grid == grid - 1) continue;
        memcpy(face, (unsigned[]){i, i + 1, i + grid, i + 1, i + grid + 1, i + grid}, 24), face += 6;
    }
    Arg vertices = upload(ground, count * 12), indices = upload(corners, faces * 12);
    Arg projected = zeros(count * 12), map = zeros(side * side * 4), brightness = zeros(count);
    while (timing()) {
        LAUNCH("project", LINE(count, 256), vertices, projected, value(light, sizeof light), INT(side), INT(count));
        LAUNCH("clear_depth", LINE(side * side, 0), map);
        LAUNCH("rasterize", LINE(faces, 64), projected, indices, map, INT(side), INT(faces));
        LAUNCH("bake_light", LINE(count, 256), projected, map, brightness, FLOAT(4.0f / side), INT(side), INT(count));
    }
}

static void kmers(void) {
    enum { LONGEST = 150 };
    int reads = shrunk(1 << 17), genome_size = reads * 8, bits = ceil(log2(genome_size)) + 2;
    unsigned char *genome = malloc(genome_size), *letters = malloc(reads * LONGEST);
    unsigned *firsts = malloc((reads + 1) * 4), used = 0;
    for (int i = 0; i < genome_size; i++) genome[i] = random_below(4);
    for (int r = 0; r < reads; r++) {
        int size = LONGEST - random_below(60), from = random_below(genome_size - size), is_reversed = random_below(2);
        firsts[r] = used;
        for (int i = 0; i < size; i++) {
            int base = is_reversed ? 3 - genome[from + size - 1 - i] : genome[from + i];
            letters[used++] = "ACGTN"[random_below(100) ? base : (int)random_below(5)];
        }
    }
    firsts[reads] = used;
    free(genome);
    Arg bases = upload(letters, used), starts = upload(firsts, (reads + 1) * 4), sketch = zeros(8 << bits), kept = zeros(reads * 8);
    while (timing()) {
        LAUNCH("clear_sketch", LINE(2 << bits, 256), sketch);
        LAUNCH("count_kmers", LINE(reads, 128), bases, starts, sketch, INT(bits), INT(reads));
        LAUNCH("trim", LINE(reads, 128), bases, starts, sketch, INT(bits), INT(3), kept, INT(reads));
    }
}

static void codec(void) {
    int side = shrunk_side(2880), area = side * side, slices = area / 256, capacity = 48;
    unsigned char(*rgba)[4] = malloc(area * 4), *zigzag = malloc(64);
    for (int i = 0; i < area; i++) {
        int shade = scene(i % side, i / side);
        rgba[i][0] = shade + 40, rgba[i][1] = shade + i / side % 50, rgba[i][2] = shade / 2, rgba[i][3] = 255;
    }
    float *basis = malloc(64 * 4);
    unsigned short *steps = malloc(64 * 2);
    for (int i = 0; i < 64; i++)
        basis[i] = (i < 8 ? sqrt(0.125) : 0.5) * cos((2 * (i % 8) + 1) * (i / 8) * M_PI / 16), steps[i] = 6 + 2 * (i / 8 + i % 8);
    for (int diagonal = 0, place = 0; diagonal < 15; diagonal++)
        for (int i = 0; i <= diagonal; i++) {
            int y = diagonal % 2 ? i : diagonal - i, x = diagonal - y;
            if (x < 8 && y < 8) zigzag[y * 8 + x] = place++;
        }
    Arg pixels = upload(rgba, area * 4), cosines = upload(basis, 64 * 4), quantizers = upload(steps, 64 * 2), order = upload(zigzag, 64);
    Arg coefficients = zeros(area * 2), stream = zeros(slices * capacity * 4), sizes = zeros(slices * 4);
    while (timing()) {
        LAUNCH("transform", PLANE(side, side, 8, 8), pixels, cosines, quantizers, order, coefficients, INT(side));
        LAUNCH("encode", LINE(slices, 64), coefficients, stream, sizes, INT(capacity), INT(slices));
    }
}

static void bonds(void) {
    enum { PILLARS = 10, CURVES = 5, FUNDS = 24 };
    int count = 3000, *firsts = calloc(FUNDS + 1, 4);
    struct {
        float notional, coupon, maturity, spread;
        short frequency, curve;
    } *issues = malloc(count * sizeof *issues), *b;
    for (b = issues; b < issues + count; b++) {
        b->notional = 1000 * (1 + random_below(100)), b->coupon = random_below(64) / 800.0f, b->spread = between(0, 0.03f);
        b->maturity = between(0.1f, random_below(3) ? 10 : 35), b->frequency = 1 << random_below(3), b->curve = random_below(CURVES);
    }
    float *rates = malloc(CURVES * PILLARS * 4);
    for (int i = 0; i < CURVES * PILLARS; i++) rates[i] = i % PILLARS ? rates[i - 1] + between(-0.001f, 0.004f) : between(0.01f, 0.04f);
    for (int f = 0; f < FUNDS; f++) firsts[f + 1] = firsts[f] + 20 + random_below(600);
    Arg holdings = random_ints(firsts[FUNDS], count), lots = floats_between(firsts[FUNDS], -20, 100), starts = upload(firsts, (FUNDS + 1) * 4);
    Arg universe = upload(issues, count * sizeof *issues), curves = upload(rates, CURVES * PILLARS * 4);
    Arg quotes = zeros(count * 16), key_rates = zeros(count * PILLARS * 4), exposure = zeros(FUNDS * PILLARS * 4);
    while (timing()) {
        LAUNCH("value_bonds", LINE(count, 64), universe, curves, quotes, key_rates, INT(count));
        LAUNCH("fund_exposure", PLANE(FUNDS * 64, PILLARS, 64, 1), key_rates, starts, holdings, lots, exposure, INT(count));
    }
}

static void tomography(void) {
    /* The phantom's discs: a centre and a radius in slice widths, and a density that adds to what is under it. */
    static const float discs[4][4] = {{0, 0, 0.42f, 1}, {0.15f, 0.1f, 0.08f, 0.9f}, {-0.17f, 0.05f, 0.12f, -0.7f}, {0, -0.22f, 0.05f, 0.1f}};
    int side = shrunk_side(768), detectors = side * 5 / 4, views = side / 2;
    float water = 4.0f / side, *beam = malloc(detectors * 4), (*angles)[2] = malloc(views * 8);
    unsigned short *photons = malloc(views * detectors * 2);
    for (int d = 0; d < detectors; d++) beam[d] = between(50000, 60000);
    for (int v = 0; v < views; v++) {
        angles[v][0] = cos(v * M_PI / views), angles[v][1] = sin(v * M_PI / views);
        for (int d = 0; d < detectors; d++) {
            float path = 0;
            for (int i = 0; i < 4; i++) {
                float miss = (d - 0.5f * (detectors - 1)) / side - discs[i][0] * angles[v][0] - discs[i][1] * angles[v][1];
                path += 2 * side * discs[i][3] * sqrtf(fmaxf(discs[i][2] * discs[i][2] - miss * miss, 0));
            }
            photons[v * detectors + d] = beam[d] * expf(-water * path) * between(0.995f, 1.005f);
        }
    }
    Arg counts = upload(photons, views * detectors * 2), open_beam = upload(beam, detectors * 4), directions = upload(angles, views * 8);
    Arg filtered = zeros(views * detectors * 4), slice = zeros(side * side * 2);
    while (timing()) {
        LAUNCH("ramp_filter", LINE(views * 256, 256), counts, open_beam, filtered, INT(detectors));
        LAUNCH("back_project", PLANE(side, side, 16, 16), filtered, directions, slice, INT(side), INT(views), INT(detectors), FLOAT(water));
    }
}

static void intrusion(void) {
    enum { RULES = 600, LONGEST = 12, STATES = RULES * LONGEST + 1, CLASSES = 27, LARGEST = 1000 };
    struct {
        unsigned short low_port, high_port;
        short next, severity;
    } *policy = malloc(RULES * sizeof *policy);
    char signatures[RULES][LONGEST + 1] = {{0}};
    unsigned short(*moves)[CLASSES] = calloc(STATES, sizeof *moves);
    short *ends = memset(malloc(STATES * 2), -1, STATES * 2);
    int states = 1, fallback[STATES] = {0}, queue[STATES] = {0};
    for (int r = 0; r < RULES; r++) {
        /* Some signatures are the tail of the one before. */
        int is_tail = r % 8 == 7 && strlen(signatures[r - 1]) > 6, state = 0;
        if (is_tail) memcpy(signatures[r], signatures[r - 1] + 2, LONGEST - 2);
        else for (int i = 3 + random_below(LONGEST - 3); i >= 0; i--) signatures[r][i] = 'a' + random_below(26);
        for (char *letter = signatures[r]; *letter; letter++) {
            unsigned short *move = &moves[state][*letter - 'a' + 1];
            state = *move ? *move : (*move = states++);
        }
        ends[state] = r;
        policy[r].low_port = random_below(2) * 443, policy[r].high_port = random_below(3) ? 65535 : 1023;
        policy[r].next = -1, policy[r].severity = 1 + random_below(5);
    }
    for (int head = 0, tail = 1; head < tail; head++) {
        int state = queue[head], shorter = fallback[state];
        if (ends[state] >= 0) policy[ends[state]].next = ends[shorter];
        else ends[state] = ends[shorter];
        for (int c = 0; c < CLASSES; c++) {
            int child = moves[state][c], instead = state ? moves[shorter][c] : 0;
            if (child) fallback[child] = instead, queue[tail++] = child;
            else moves[state][c] = instead;
        }
    }
    unsigned char *folded = calloc(256, 1);
    for (int c = 0; c < 26; c++) folded['a' + c] = folded['A' + c] = c + 1;

    int count = shrunk(1 << 17), used = 0;
    struct {
        unsigned offset;
        unsigned short size, port;
    } *captured = malloc(count * sizeof *captured), *p;
    unsigned char *bytes = malloc(count * LARGEST);
    for (p = captured; p < captured + count; used += p++->size) {
        p->offset = used, p->size = 40 + random_below(random_below(3) ? 160 : LARGEST - 40);
        p->port = random_below(4) ? (random_below(2) ? 80 : 443) : 1024 + random_below(60000);
        for (int i = 0; i < p->size; i++) bytes[used + i] = ' ' + random_below(95);
        while (!random_below(4)) {
            char *planted = signatures[random_below(RULES)];
            memcpy(bytes + used + random_below(p->size - LONGEST), planted, strlen(planted));
        }
    }
    Arg payloads = upload(bytes, used), packets = upload(captured, count * sizeof *captured), byte_class = upload(folded, 256);
    Arg transitions = upload(moves, states * sizeof *moves), accepted = upload(ends, states * 2);
    Arg rules = upload(policy, RULES * sizeof *policy), hits = zeros(RULES * 4), verdicts = zeros(count * 24);
    while (timing())
        LAUNCH("inspect", LINE(count, 128), payloads, packets, byte_class, transitions, INT(CLASSES), accepted, rules, hits, verdicts,
               INT(count));
}

const Row ROWS[] = {
    {"contrast", contrast, 10},
    {"triangles", triangles, 10},
    {"flood", flood, 10},
    {"attention", attention, 10},
    {"clusters", clusters, 10},
    {"cloth", cloth, 30},
    {"shadows", shadows, 10},
    {"kmers", kmers, 10},
    {"codec", codec, 10},
    {"bonds", bonds, 30},
    {"tomography", tomography, 10},
    {"intrusion", intrusion, 10},
    {0},
};
