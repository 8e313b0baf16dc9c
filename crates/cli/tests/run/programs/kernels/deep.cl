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

GROUPS kernel void beside_atomics(global int *data, global int *few, int wrong) {
    int i = get_global_id(0);
    if (i == 0 && WRONG) few[0] = 0; atomic_inc(few); // => work-item-race | different groups | let the host
    if (i == 0 && WRONG) data[0] = few[1]; atomic_inc(few + 1); // => work-item-race | `few[1]`
}

GROUPS kernel void tickets(global int *data, global int *few, int wrong) {
    if (get_global_id(0) == 0 && WRONG) *few = 0; barrier(CLK_GLOBAL_MEM_FENCE); data[atomic_inc(few) % 64] = 1; // => work-item-race | different groups access it
}

GROUPS kernel void last_group_sums(global int *data, global int *few, int wrong) {
    if (get_local_id(0)) return;
    data[get_group_id(0)] = 5;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(few) == 1) data[0] += data[1], *few = 0;
}

GROUPS kernel void in_place(global int *data, int wrong) {
    int i = get_global_id(0), next = data[i + 32 - 31 * WRONG]; data[i] = next; // => work-item-race | different groups | two launches
}

int largest(global int *data, int count, int wrong) {
    int best; if (!WRONG) best = 0; for (int k = 0; k < count; k++) best = data[k]; return best; // => unwritten-value | uninitialized variable `best`
}

kernel void unset(global int *data, int wrong) {
    int lane, spare, sum, start; if (!WRONG) lane = 0; for (; lane < 1; lane = 1) data[0] = 0; // => unwritten-value | variable `lane`
    int copy = spare * 2, chosen = data[63] ? 1 : copy;
    if (!WRONG) sum = 0; sum += chosen; // => unwritten-value | variable `sum`
    if (!WRONG) start = 1; int end = start + 1; data[1] = end; // => unwritten-value | variable `start` | `end`
    for (int round = 0; round < 2; round++) { int late; if (round == 0 || !WRONG) late = 1; data[2] = late; } // => unwritten-value | variable `late`
    data[3] = largest(data, 0, wrong) + sum;
}
