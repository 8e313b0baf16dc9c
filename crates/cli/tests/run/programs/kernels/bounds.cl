// For kernel_lines.c. `data` has 64 ints, `few`, `slice` and `scratch` 16, `table` and `sealed` 8.

typedef struct { int mass; float place[3]; } Body;
typedef struct { global int *items; int count; } View;
constant int primes[] = {2, 3, 5, 7};
#define AT(array, index) array[index]

kernel void spaces(global int *data, global int *slice, constant int *table, local int *scratch, int wrong) {
    local int tile[4][4];
    int window[9] = {0};
    data[63 + WRONG] = 1; // => out-of-bounds | writes past the end of `data`: index 64, but it has 64 elements (256 bytes)
    data[0] += slice[15 + WRONG]; // => out-of-bounds | reads past the end of `slice`: index 16 | sub-buffer
    slice[-WRONG] = 2; // => out-of-bounds | before the start of `slice`: index -1
    data[1] = table[7 + WRONG]; // => out-of-bounds | `table` | constant memory
    data[2] = primes[3 + WRONG]; // => out-of-bounds | `primes`: index 4 | constant memory
    scratch[15 + WRONG] = 3; // => out-of-bounds | `scratch`: index 16 | local memory
    tile[3 + WRONG][3] = 4; // => out-of-bounds | `tile` | `tile[4][3]` would be | `int[4][4]`, in local memory
    tile[0][3 + WRONG] = 5; // => inner-array-index | index 4, but it has 4 elements
    window[8 + WRONG]++; // => out-of-bounds | reads and writes past the end of `window`: index 9 | private memory
    Body body = {0};
    body.place[2 + WRONG] = 6; // => out-of-bounds | `body`: bytes 16..20, but it has 16 bytes
    data[3] = scratch[15] + tile[3][3] + window[8] + body.place[2];
}

kernel void pointers(global int *data, global int *few, global int *absent, global int *sealed, int wrong) {
    *(data + 63 + WRONG) = 1; // => out-of-bounds | `data`: index 64
    ((global uchar *)few)[63 + WRONG] = 2; // => out-of-bounds | `few`: index 64, but it has 64 bytes
    ((global int4 *)few)[3 + WRONG].y = 3; // => out-of-bounds | `few`
    ((global Body *)few)[3 + WRONG].mass = 4; // => out-of-bounds | `few`
    ((global Body *)few + 3 + WRONG)->place[0] = 5; // => out-of-bounds | `few`: index 4 (byte 68)
    ((global Body *)data)->place[2 + WRONG] = 6; // => inner-array-index | index 3, but it has 3 elements
    Body body = ((global Body *)few)[3 + WRONG]; // => out-of-bounds | reads bytes 64..80
    (WRONG ? few : data)[20] = body.mass; // => out-of-bounds | `few`: index 20
    global int *both[] = {data, few};
    both[WRONG][21] = 7; // => out-of-bounds | `few`: index 21
    View view = {few, 16};
    view.items[view.count - 1 + WRONG] = 8; // => out-of-bounds | `few`: index 16
    for (global int *p = few; p < few + 16 + WRONG;) *p++ += 9; // => out-of-bounds | `few`: index 16
    AT(few, 15 + WRONG) = 10; // => out-of-bounds | `few`: index 16
    data[few[0] * 1000000 * WRONG] = 11; // => out-of-bounds | `data`: index 9000000
    int single = 12, *to_single = &single;
    data[4] = to_single[WRONG]; // => out-of-bounds | `single`: index 1
    *(global int4 *)(data + 8 + WRONG) = 13; // => misaligned-access | byte 36 | 16
    if (absent || WRONG) data[5] = absent[2]; // => null-access | reads through `absent`, a null buffer
    (WRONG ? (global int *)0 : data)[6] = 14; // => null-access | a null pointer
    (WRONG ? sealed : data)[7] = 15; // => read-only-write | `sealed` | CL_MEM_READ_ONLY
}

void put(global int *row, int at, int wrong) { row[at + WRONG] = 1; } // => out-of-bounds | `few`: index 16 | in `put`
int last(const int *items, int count, int wrong) { return items[count - 1 + WRONG]; } // => out-of-bounds | `own`: index 3
global int *after(global int *start, int count) { return start + count; }
void aim(global int **pointer, global int *at) { *pointer = at; }

kernel void helpers(global int *data, global int *few, int wrong) {
    int own[] = {1, 2, 3};
    put(data, 15, wrong);
    put(few + 8, 7, wrong);
    data[0] = last(own, 3, wrong);
    after(few, 16)[WRONG - 1] = 2; // => out-of-bounds | `few`: index 16
    global int *chosen = data;
    aim(&chosen, few);
    chosen[15 + WRONG] = 3; // => out-of-bounds | `few`: index 16
}

kernel void built_ins(global int *data, global int *few, local int *scratch, int wrong) {
    data[0] = vload4(3, few + WRONG).w; // => out-of-bounds | 4 elements from index 13 | vload4
    data[1] = vload3(4 + WRONG, few).z; // => out-of-bounds | 3 elements from index 15
    vstore8((int8)2, 1 + WRONG, few); // => out-of-bounds | writes past the end of `few` | vstore8
    vstore_half(3.0f, 31 + WRONG, (global half *)few); // => out-of-bounds | index 32 | vstore_half
    data[2] = vload_half4(7 + WRONG, (global half *)few).w; // => out-of-bounds | vload_half4
    atomic_add(&few[15 + WRONG], 4); // => out-of-bounds | `few`: index 16 | atomic_add
    atomic_xchg(scratch + 15 + WRONG, 5); // => out-of-bounds | `scratch`: index 16 | atomic_xchg
    data[3] = atomic_cmpxchg(few - WRONG, 0, 6); // => out-of-bounds | index -1 | atomic_cmpxchg
    data[4] = frexp(8.0f, few + 15 + WRONG); // => out-of-bounds | `few`: index 16 | frexp
    prefetch(few, 1000);
}

__attribute__((reqd_work_group_size(8, 1, 1)))
kernel void copies(global int *data, global int *few, local int *scratch, int wrong) {
    global int *mine = data + 32 * get_group_id(0);
    event_t done = async_work_group_copy(scratch, mine, 16 + WRONG, 0); // => out-of-bounds | writes past the end of `scratch` | counts elements, not bytes
    wait_group_events(1, &done);
    done = async_work_group_copy(scratch, few + 8 + WRONG, 8, 0); // => out-of-bounds | reads past the end of `few`
    wait_group_events(1, &done);
    done = async_work_group_strided_copy(mine + 1, scratch, 16, 2 + WRONG, 0); // => out-of-bounds | writes past the end of `data`
    wait_group_events(1, &done);
}
