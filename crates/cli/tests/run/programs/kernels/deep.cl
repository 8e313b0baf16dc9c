// For kernel_lines.c. Each kernel runs in two groups of 16. `alias` is `data`, and nothing has written `blank`.

#define GROUPS __attribute__((reqd_work_group_size(16, 1, 1)))
#define MEET barrier(CLK_LOCAL_MEM_FENCE)

GROUPS kernel void local_races(global int *data, local int *scratch, int wrong) {
    local int total;
    local uchar bytes[16];
    int i = get_local_id(0), seen;
    scratch[i] = i; if (!WRONG) MEET; seen = scratch[15 - i]; // => work-item-race | `scratch` | barrier(CLK_LOCAL_MEM_FENCE)
    MEET;
    seen += scratch[(i + 1) % 16]; if (!WRONG) MEET; scratch[i] = seen; // => work-item-race | `scratch`
    if (i == 0 || WRONG) total = i; // => work-item-race | `total` | several work-items write
    bytes[i] = i;
    MEET;
    if (WRONG) total += i; else atomic_add(&total, i); // => work-item-race | atomic_add
    MEET;
    data[get_global_id(0)] = seen + total + bytes[15 - i];
}

GROUPS kernel void global_races(global int *data, global int *alias, global int *few, int wrong) {
    int i = get_global_id(0);
    if (WRONG) few[0] += i; else atomic_add(few, i); // => work-item-race | `few` | atomic_add
    if (get_local_id(0) == 0) few[1 + (WRONG ? 0 : get_group_id(0))] = i; // => work-item-race | another work-group
    data[32 + i] = alias[WRONG ? 63 - i : i]; // => work-item-race
    few[5] = 1;
    ((global uchar *)(few + 8))[i] = i;
}

GROUPS kernel void fences(global int *data, int wrong) {
    int i = get_global_id(0);
    data[i] = -i; if (WRONG) MEET; else barrier(CLK_GLOBAL_MEM_FENCE); data[32 + i] = data[i ^ 1]; // => work-item-race | CLK_GLOBAL_MEM_FENCE
}

GROUPS kernel void unwritten(global int *data, global int *blank, local int *scratch, int wrong) {
    local int tile[16];
    int i = get_global_id(0), seat = get_local_id(0), own[4];
    blank[i] = i;
    data[i] = blank[i + 32 * WRONG]; // => unwritten-value | index 32 of `blank`
    if (WRONG) atomic_inc(blank + 63); // => unwritten-value | index 63 of `blank`
    atomic_xchg(scratch + 15, i);
    if (seat < 8) tile[seat] = scratch[seat] = seat;
    MEET;
    data[i] += tile[7 + WRONG]; // => unwritten-value | index 8 of `tile` | local memory is not zeroed
    data[i] += vload4(1 + WRONG, scratch).x; // => unwritten-value | index 8 of `scratch`
    own[0] = own[1] = seat;
    data[i] += own[1 + WRONG]; // => unwritten-value | index 2 of `own`
}
