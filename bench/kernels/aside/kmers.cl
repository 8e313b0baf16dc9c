#define K 21
#define HASHES 2

/* The last K bases at two bits each, as read from either strand. */
typedef struct {
    ulong forward, reverse;
    int filled;
} Window;

int base_code(uchar letter) {
    switch (letter) {
    case 'A': return 0;
    case 'C': return 1;
    case 'G': return 2;
    case 'T': return 3;
    default: return -1;
    }
}

/* Returns whether the window now holds K called bases. */
bool slide(Window *w, uchar letter) {
    int code = base_code(letter);
    if (code < 0) {
        w->filled = 0;
        return false;
    }
    w->forward = (w->forward << 2 | code) & ((1UL << 2 * K) - 1);
    w->reverse = w->reverse >> 2 | (ulong)(3 - code) << 2 * (K - 1);
    return ++w->filled >= K;
}

/* Where the k-mer is counted in one row of the count-min sketch. Both strands give the same place. */
uint counter_of(const Window *w, int row, int bits) {
    ulong h = (w->forward < w->reverse ? w->forward : w->reverse) * 0x9e3779b97f4a7c15UL + row;
    h = (h ^ h >> 31) * 0xd1342543de82ef95UL;
    return (row << bits) + (uint)(h >> (64 - bits));
}

kernel void clear_sketch(global uint *sketch) { sketch[get_global_id(0)] = 0; }

kernel void count_kmers(global const uchar *bases, global const uint *starts, global uint *sketch, int bits, int reads) {
    const int id = get_global_id(0);
    if (id >= reads) return;
    Window w = {0, 0, 0};
    for (uint i = starts[id], end = starts[id + 1]; i < end; i++)
        if (slide(&w, bases[i]))
            for (int row = 0; row < HASHES; row++) atomic_inc(&sketch[counter_of(&w, row, bits)]);
}

/* A rare k-mer is most likely a sequencing error, so a read keeps its longest stretch without one. */
kernel void trim(global const uchar *bases, global const uint *starts, global const uint *sketch, int bits, uint solid,
                 global int2 *kept, int reads) {
    const int id = get_global_id(0);
    if (id >= reads) return;
    global const uchar *letters = bases + starts[id];
    const int size = starts[id + 1] - starts[id];
    Window w = {0, 0, 0};
    int run = 0, longest = 0, end = 0;
    for (int i = 0; i < size; i++) {
        bool is_solid = slide(&w, letters[i]);
        for (int row = 0; is_solid && row < HASHES; row++) is_solid = sketch[counter_of(&w, row, bits)] >= solid;
        run = is_solid ? run + 1 : 0;
        if (run > longest) longest = run, end = i + 1;
    }
    kept[id].x = longest ? end - longest - (K - 1) : 0;
    kept[id].y = end;
}
