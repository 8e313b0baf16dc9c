/* Lets a work-group learn whether all of it, or none, has come to a point. Every work-item votes,
   also one that the original would have sent elsewhere: that one is idle. */

#define CLWHY_FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define CLWHY_SOME_BUSY 1u
#define CLWHY_SOME_IDLE 2u

CLWHY_HOT void clwhy_open_votes(CLWHY_STATE, __local uint4 *votes) {
    clwhy->votes = (__local uint *)votes;
    clwhy->round = 0;
    clwhy->has_missed_a_barrier = false;
    if (!(get_local_id(0) | get_local_id(1) | get_local_id(2))) *votes = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* Rounds take turns with two pairs of words, so one barrier is enough and nothing is cleared. */
CLWHY_HOT uint clwhy_vote(CLWHY_STATE, uint idle) {
    uint round = ++clwhy->round;
    volatile __local uint *pair = clwhy->votes + (round & 1) * 2;
    pair[idle != 0] = round;
    barrier(CLWHY_FENCES);
    return (pair[0] == round) * CLWHY_SOME_BUSY | (pair[1] == round) * CLWHY_SOME_IDLE;
}

CLWHY_HOT uint clwhy_meet(CLWHY_STATE, uint site, uint idle) {
    uint present = clwhy_vote(clwhy, idle);
    bool misses = idle && (present & CLWHY_SOME_BUSY), is_first = misses & !clwhy->has_missed_a_barrier;
    clwhy->has_missed_a_barrier |= misses;
    if (is_first)
        clwhy_note(clwhy, site, CLWHY_BARRIER, CLWHY_UNKNOWN_REGION, 0, 0, 0, 0);
    CLWHY_JOIN
    return present;
}
