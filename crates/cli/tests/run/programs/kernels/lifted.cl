// For kernel_lines.c, as SPIR-V. `data` has 64 ints, `few` and `scratch` 16, and `table` 8.

typedef struct { int mass; float place[3]; } Body;
typedef struct { global int *items; int count; } View;
constant int primes[] = {2, 3, 5, 7};

kernel void spaces(global int *data, constant int *table, local int *scratch, int wrong) {
    local int tile[16];
    int window[9] = {1, 2, 3};
    for (int i = 0; i < 16; i++) tile[i] = scratch[i] = data[i];
    data[63 + WRONG] = 1; // => out-of-bounds | writes past the end of `data`: index 64 | `data[63 + WRONG]` writes
    data[20] = table[7 + WRONG]; // => out-of-bounds | reads past the end of `table` | constant memory
    data[21] = primes[data[3] + WRONG]; // => out-of-bounds | `primes`: index 4 | constant memory
    scratch[15 + WRONG] = 3; // => out-of-bounds | `scratch`: index 16 | local memory
    tile[data[15] + WRONG] = 4; // => out-of-bounds | `tile`: index 16 | `int[16]`, in local memory
    window[data[8] + WRONG] = 5; // => out-of-bounds | `window`: index 9 | private memory
    data[22] = scratch[data[15]] + tile[data[14]] + window[data[2]];
}

int last(const int *items, int count, int wrong) {
    return items[count - 1 + WRONG]; // => out-of-bounds | `few`: index 16 | in `last`
}

kernel void pointers(global int *data, global int *few, global int *absent, int wrong) {
    View view = {few, 16};
    data[0] = last(view.items, view.count, wrong);
    view.items[view.count - 1 + WRONG] = 8; // => out-of-bounds | `few`: index 16
    ((global Body *)data)[3] = ((global Body *)few)[3 + WRONG]; // => out-of-bounds | reads bytes 64..80
    *(global int4 *)(data + 8 + WRONG) = 13; // => misaligned-access | byte 36 | 16
    if (absent || WRONG) data[5] = absent[2]; // => null-access | reads through `absent`, a null buffer
    data[6] = atomic_add(few + 15 + WRONG, 2); // => out-of-bounds | reads and writes past the end of `few`
    data[7] = vload4(3 + WRONG, few).y; // => out-of-bounds | 4 elements from index 16
}

__attribute__((reqd_work_group_size(8, 1, 1)))
kernel void groups(global int *data, int wrong) {
    int own = get_local_id(0), sum = 0;
    for (int i = 0; i < 8; i++) {
        if (data[i] > own) break;
        sum += i;
    }
    if (own < 4 || !WRONG) barrier(CLK_GLOBAL_MEM_FENCE); // => barrier-divergence
    data[32 + get_global_id(0)] = work_group_reduce_add(sum);
}
