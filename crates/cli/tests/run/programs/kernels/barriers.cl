// For kernel_lines.c. Each kernel runs in two groups of 16.

#define GROUPS __attribute__((reqd_work_group_size(16, 1, 1)))
#define MEET barrier(CLK_LOCAL_MEM_FENCE)

GROUPS kernel void in_branches(global int *data, local int *scratch, int wrong) {
    int i = get_local_id(0);
    scratch[i] = i;
    if (i < 8 || !WRONG) MEET; // => barrier-divergence | 16 of 32 work-items, the first with global id 8
    if (get_group_id(0) == 1) MEET;
    if (data[63] > 0) MEET;
    if (i % 2 && WRONG) MEET; else MEET; // => barrier-divergence
    data[get_global_id(0)] = scratch[15 - i];
}

GROUPS kernel void in_loops(global int *data, local int *scratch, int wrong) {
    int i = get_local_id(0), sum = 0;
    for (int at = i; at < 32 + WRONG; at += 16) { sum += at; MEET; } // => barrier-divergence
    for (int round = 0; round < 3; round++) { if (i == 5 && WRONG) break; MEET; } // => barrier-divergence | global id 5
    for (int round = 0; round < 3; round++) { if (i == round && WRONG) continue; MEET; } // => barrier-divergence
    for (int round = 0; round < i; round++) sum += round;
    data[get_global_id(0)] = sum;
}

void meet(int wrong) { if (get_local_id(0) == 0 && WRONG) return; MEET; } // => barrier-divergence | in `meet`

GROUPS kernel void after_returns(global int *data, local int *scratch, int wrong) {
    meet(wrong);
    if (get_global_id(0) >= 30 && WRONG) return; MEET; // => barrier-divergence | 2 of 32 work-items
    if (get_group_id(0) == 1) return;
    MEET;
    if (get_local_id(0) > 3) return;
    data[get_global_id(0)] = -1;
}

int total(int mine, local int *sums) {
    int seat = get_local_id(0), width = get_local_size(0);
    sums[seat] = mine;
    MEET;
    while (width > 1) { width /= 2; if (seat < width) sums[seat] += sums[seat + width]; MEET; }
    return sums[0];
}

GROUPS kernel void in_a_guarded_helper(global int *data, global int *few, local int *scratch, int wrong) {
    int group = get_group_id(0);
    if (group < few[2]) {
        int sum = total(few[few[get_local_id(0)]], scratch);
        if (get_local_id(0) == 0) data[few[group]] = sum;
    }
}

GROUPS kernel void copies_after_a_guard(global int *data, global int *few, local int *scratch, int wrong) {
    if (get_global_id(0) >= data[32]) return;
    event_t copied = async_work_group_copy(scratch, few, 16, 0);
    wait_group_events(1, &copied);
    data[get_global_id(0)] = scratch[get_local_id(0) + WRONG]; // => out-of-bounds
}
