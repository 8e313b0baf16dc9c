
/* Reports operands that their operation does not take, and ends the loops that a wrong number keeps going. */

/* So many rounds of a loop, all after the wrong number, are taken to have no end. In the place of the
   program's own kernel, leaving a loop that does have one would change the results. */
#define CLWHY_PATIENCE (clwhy->on_copies ? 1u << 18 : 1u << 27)
/* After so many a skim leaves a loop, for the second run to judge. */
#define CLWHY_DOUBTFUL_ROUNDS (1u << 16)

/* It has been handed one or two operands, and then a value whose lanes are not 0 where they are wrong. */
CLWHY_COLD void clwhy_wrong_operands(CLWHY_ORIGINS, uint site, uint wrong_type, uint type, uint count) {
    const __private void *first = origins->handed, *other = origins->handed + 1, *wrong = origins->handed + 2;
    bool has_other = count > 1;
    uint lane = 0, lanes = CLWHY_LANE_COUNT(wrong_type);
    while (lane + 1 < lanes && !clwhy_lane(wrong, wrong_type, lane)) lane++;
    uint own = CLWHY_LANE_COUNT(type) > 1 ? lane : 0;
    clwhy_detail detail;
    detail.values[0] = clwhy_lane(first, type, own);
    detail.values[1] = has_other ? clwhy_lane(other, type, own) : 0;
    detail.values[2] = 0;
    detail.types = (type & 0xff) * (has_other ? 0x101 : 1) | (lanes > 1 ? lane + 1 : 0) << 24;
    detail.cause = clwhy_class(detail.values[0], type) && !has_other ? clwhy_input_of(origins, origins->stack[0].tag) : 0;
    clwhy_tell(origins, CLWHY_OPERANDS, site, 0, &detail, 0, 0, true);
}

/* A conversion to an integer uses the value, as an operation would. */
CLWHY_COLD void clwhy_convert(CLWHY_ORIGINS, uint site) {
    origins->stack[0].tag |= CLWHY_COMPUTED;
    clwhy_arrive(origins, site, CLWHY_SOMEWHERE(CLWHY_IN_PRIVATE));
}

/* Counts a round in which there is such a number. Once one work-item has given up, the others soon do. */
CLWHY_HOT bool clwhy_is_overdue(CLWHY_STATE, __private uint *rounds) {
    if (++*rounds % 256 == 0 && *clwhy_stuck(clwhy)) *rounds = CLWHY_PATIENCE;
    return *rounds >= CLWHY_PATIENCE;
}
