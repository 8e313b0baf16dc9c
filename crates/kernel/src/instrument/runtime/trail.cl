
/* Notes the steps of one work-item. Each step of the source keeps its first few times and its last. */

/* The instrumented kernel runs on copies, so it may leave a loop that seems to have no end. */
#define CLWHY_MOST_ROUNDS (1u << 24)

CLWHY_HOT void clwhy_begin_trail(CLWHY_STATE, ulong followed) {
    clwhy->is_followed = clwhy_item() == followed;
    clwhy->time = 0;
}

CLWHY_COLD void clwhy_leave_footstep(__global uint *report, uint start, ulong time, ulong place,
                                     const __private void *value, uint size) {
    __global uint *count = report + CLWHY_TRAIL_START + start;
    __global uint *slot = count + 2 + *count * (4 + (size + 3) / 4);
    *count += *count < CLWHY_TRAIL_TIMES;
    report[CLWHY_TRAIL_WORD] = 1;
    clwhy_put(slot, time);
    clwhy_put(slot + 2, place);
    for (uint at = 0; at < size; at += 4) slot[4 + at / 4] = clwhy_bits((const __private uchar *)value + at, min(size - at, 4u));
}

#define CLWHY_STEP(is_busy, slots, type, value, place)                                                 \
    if (!CLWHY_LIKELY(!(clwhy->is_followed && is_busy))) {                                             \
        type clwhy_stepped = value;                                                                    \
        clwhy_leave_footstep(clwhy->reports + clwhy->start / 4, slots, ++clwhy->time, place, &clwhy_stepped, \
                             sizeof clwhy_stepped);                                                    \
    }                                                                                                  \
    CLWHY_JOIN

/* Once one work-item has given up, the others soon do. */
CLWHY_HOT void clwhy_count_round(CLWHY_STATE, __private uint *rounds) {
    if (++*rounds % 4096 == 0 && clwhy->on_copies && (*rounds >= CLWHY_MOST_ROUNDS || *clwhy_stuck(clwhy)))
        clwhy_give_up(clwhy);
}
