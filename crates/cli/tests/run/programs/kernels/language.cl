// For kernel_lines.c: kernels that are hard to rewrite. `data` has 64 ints, `few` and `scratch` 16, `table` 8.

#define GROUPS __attribute__((reqd_work_group_size(16, 1, 1)))
#define MEET barrier(CLK_LOCAL_MEM_FENCE)
#define ITEM ((int)get_global_id(0))
#define SEAT ((int)get_local_id(0))

typedef struct { char tag; float3 at; short list[3]; } Body;
typedef struct { int count; int items[1]; } Open;
typedef union { int whole; uchar bytes[4]; } Pun;
typedef struct { global int *to; int length; } Slice;
typedef global int *Cursor;
enum { FOUR = 4 };
constant int primes[] = {2, 3, 5, 7};

int later(global int *, int);
static int take(int *calls) { return (*calls)++; }
global int *pick(global int *x, global int *y, int first) { if (first) return x; return y; }
void aim(global int **pointer, global int *at) { *pointer = at; }
Slice rest(Slice it) { it.to++; it.length--; return it; }
int trace(int grid[2][2]) { return grid[0][0] + grid[1][1]; }
__attribute__((overloadable)) int first(global int *p) { return *p; }
__attribute__((overloadable)) int first(local int *p) { return *p + 1; }
__attribute__((const)) global int *behind(global int *p) { return p + 1; }
int seven(void) { return primes[3]; }

kernel void effects(global int *data, int wrong) {
    int i = 0, calls = 0, min = 3;
    data[i++] += 5;
    data[++i]++;
    --data[take(&calls)];
    data[i += 2, i + 1] <<= 2;
    data[data[9]] = data[40 + i++] = data[10]--;
    Cursor p = data + 20, q;
    *p++ = min;
    (*p++)--;
    *(q = p + 1) = sizeof data[999] + sizeof(data[i++]);
    q[-1] = (wrong < 0 && data[64]) + (wrong >= 0 || data[-1]) + (wrong >= 0 ? data[63] : data[64]) + 2[primes];
    data[30] = i + calls + (p - data) + seven() + "word"[calls];
    data[31] += 1.5f;
    data[32] = (bool)data[3] + ({ int kept = data[4]; kept + data[1]; });
    for (i = 0; data[i] != (WRONG ? -9 : 63);) i++; // => out-of-bounds | reads past the end of `data`: index 64
}

kernel void provenance(global int *data, global int *few, constant int *table, local int *scratch, int wrong) {
    global int *p = few, *none = 0;
    pick(data, few, 1)[63] = pick(data, few, 0)[15] + behind(few)[14] + *behind(data + 50);
    aim(&p, data);
    p[62] = (none ? none : data)[61] + (wrong, few)[15] + later(data + 64, -1);
    data[40] = *(global int *)((size_t)data + 60 * sizeof(int));
    Slice slice = rest((Slice){few, 16});
    data[41] = slice.to[slice.length - 1] + ((global uchar *)(data + 64))[-4];
    global int *x = data, *y = few, *swapped;
    for (int round = 0; round < 3 + WRONG; round++) { swapped = x; x = y; y = swapped; } y[50] = x[5]; // => out-of-bounds | `few`: index 50
    int grid[2][2] = {{1, 2}, {3, 4}};
    scratch[15] = trace(grid) + (&grid[0][0])[data[3]];
    data[0] = first(data + 7) + first(scratch + 15) + (table + 8)[-1];
    few = data;
    few[63]++;
}

int later(global int *p, int i) { return p[i]; }

kernel void shapes(global int *data, global int *few, int wrong) {
    global Body *body = (global Body *)few, *last = (global Body *)data + 4;
    Body own = {1, (float3)(2, 3, 4), {5, 6, 7}};
    body->at = own.at;
    body->at.yz += body->at.xx;
    body->list[data[2]] = own.list[data[1]];
    own = *body;
    last->list[1] = own.at.z + own.list[2] + ((global Open *)data)->items[62];
    Pun pun = {0x01020304};
    pun.bytes[data[3]]++;
    global int4 *quads = (global int4 *)data;
    quads[7].wzyx = quads[6];
    quads[5].lo.y = quads[7].s3 + (int4)(data[1]).x + as_int(as_float(pun.whole));
    quads[4]++;
    vstore3(vload3(20, data + 1), 0, data + 5);
    float whole, cosines[FOUR];
    fract(data[5] + 0.5f, &whole);
    sincos(0.0f, cosines + 3);
    vstore_half(whole + cosines[3], 6, (global half *)few);
    data[9] = vload_half(6, (global half *)few);
    switch (data[2]) { case sizeof(short): data[8] = 1; break; default: data[8] = 2; }
}

int rotated(local int *ring, int value) {
    ring[SEAT] = value;
    MEET;
    value = ring[(SEAT + 1) % 16];
    MEET;
    return value;
}

// Each condition depends on the work-item, and still is the same within a group.
GROUPS kernel void agreeing(global int *data, local int *scratch, int wrong) {
    int value = ITEM;
#pragma unroll
    for (int step = FOUR; step; step /= 2) value += step;
    for (int i = SEAT; i < 48; i += 16) {
        if (i / 16 == 1) continue;
        value += rotated(scratch, value);
        if (ITEM >= 16) break;
    }
    data[ITEM] = value;
    if (ITEM >= 16) return;
    int again = rotated(scratch, value), turns = SEAT;
    do { MEET; turns += 16; } while (turns < 32);
    data[32 + ITEM] = again + turns;
}

GROUPS kernel void jumping(global int *data, local int *scratch, int wrong) {
    int value = ITEM;
    switch (ITEM / 16) {
    case 0:
        value += rotated(scratch, value);
    case 7:
    default:
        for (int i = 0; i < 2; i++) {
            MEET;
            switch (i) { case 0: continue; default: break; }
            value++;
        }
        if (ITEM < 16) break;
        value = rotated(scratch, value);
    }
    switch (SEAT * WRONG) { case 0: MEET; break; default: value++; } // => barrier-divergence | 30 of 32 work-items
    { back: if (++value % 4) goto back; }
    if (ITEM >= 16 - WRONG) goto done; MEET; // => barrier-divergence | global id 15
    value += data[63];
done:
    data[ITEM] = value;
}
