
/* Finds where a NaN or an infinity comes from.

   An expression runs as it is written, and only its result is tested. If that is not finite, the
   expression is evaluated once more, an operation at a time, on a stack of operands. Each operand has a
   tag for its origin. A variable's tag is kept under a key, and means something only while the variable
   is not finite. So none of this costs anything while all is well. */

#define CLWHY_KEYS 16
#define CLWHY_DETAILS 6
/* Other values share the key. One that is meant then speaks for all of them. */
#define CLWHY_SHARED_KEY 2u
/* That of all private memory which has no key of its own. */
#define CLWHY_MEMORY_KEY CLWHY_SHARED_KEY

/* A type has a lane's kind and size in its low byte, and above that the number of lanes. */
#define CLWHY_TYPE(value, kind, lanes) (kind | sizeof(value) / (lanes == 3 ? 4 : lanes) << 2 | lanes << 8)
#define CLWHY_LANE_BYTES(type) ((type) >> 2 & 63)
#define CLWHY_LANE_COUNT(type) ((type) >> 8)

/* How an operation's result depends on its operands. */
#define CLWHY_BY_LANE 0u
#define CLWHY_ACROSS_LANES 1u
#define CLWHY_BY_CHOICE 2u

#define CLWHY_ORDINARY 0u
#define CLWHY_INFINITE 1u
#define CLWHY_NAN 2u

typedef struct {
    ulong values[3];
    uint site, types, cause;
} clwhy_detail;

typedef struct {
    uchar bytes[CLWHY_WIDEST];
} __attribute__((aligned(CLWHY_WIDEST))) clwhy_number;

typedef struct {
    uint type, tag;
} clwhy_operand;

struct clwhy_origins {
    clwhy_number handed[3], stacked[CLWHY_MOST_OPERANDS];
    __global uint *reports;
    ulong item;
    uint start, counted, keys_used, details_used;
    /* The tag of the latest NaN that has lost its key. */
    uint evicted;
    uint keys[CLWHY_KEYS], tags[CLWHY_KEYS];
    clwhy_detail details[CLWHY_DETAILS];
    clwhy_operand stack[CLWHY_MOST_OPERANDS];
};
#define CLWHY_ORIGINS __private struct clwhy_origins *origins

/* How a number gets to these functions. The address of a variable would give each site memory of its own, and
   a compiler then takes many times as long. */
#define CLWHY_HAND(slot, value) \
    *(__private __typeof__((void)sizeof(char[sizeof(value) <= CLWHY_WIDEST ? 1 : -1]), value) *)(origins->handed + slot) = value

CLWHY_HOT uint clwhy_class(ulong bits, uint type) {
    uint size = CLWHY_LANE_BYTES(type);
    ulong infinity = size == 2 ? 0x7c00 : size == 4 ? 0x7f800000 : 0x7ff0000000000000;
    ulong magnitude = bits & ((1ul << (8 * size - 1)) - 1);
    return type & 3 ? CLWHY_ORDINARY : (magnitude >= infinity) + (magnitude > infinity);
}

CLWHY_HOT ulong clwhy_lane(const __private void *value, uint type, uint lane) {
    return clwhy_bits((const __private uchar *)value + lane * CLWHY_LANE_BYTES(type), CLWHY_LANE_BYTES(type));
}

/* A compiler that was promised finite numbers answers isfinite without looking. */
#if CLWHY_FINITE
CLWHY_HOT bool clwhy_has_odd_bits(const __private void *value, uint type) {
    uint worst = CLWHY_ORDINARY;
#pragma unroll
    for (uint lane = 0; lane < CLWHY_LANE_COUNT(type); lane++) worst |= clwhy_class(clwhy_lane(value, type, lane), type);
    return worst;
}
#define CLWHY_ODD(value, lanes) \
    ({ __typeof__((void)0, value) clwhy_odd = value; !CLWHY_LIKELY(!clwhy_has_odd_bits(&clwhy_odd, CLWHY_TYPE(value, 0, lanes))); })
#define CLWHY_ANY_ODD CLWHY_ODD
#else
#define CLWHY_ODD(value, lanes) !CLWHY_LIKELY(isfinite(value))
#define CLWHY_ANY_ODD(value, lanes) !CLWHY_LIKELY(all(isfinite(value)))
#endif

CLWHY_COLD void clwhy_open_origins(CLWHY_ORIGINS, bool is_open, __global uint *reports, uint start, ulong item) {
    if (is_open) return;
    origins->reports = reports;
    origins->start = start;
    origins->item = item;
    origins->counted = origins->keys_used = origins->details_used = origins->evicted = 0;
}

/* It begins the code for a wrong number. */
#define CLWHY_OPEN                                                                           \
    CLWHY_ORIGINS = clwhy->origins;                                                          \
    clwhy_open_origins(origins, clwhy->has_origins, clwhy->reports, clwhy->start, CLWHY_ITEM); \
    clwhy->has_origins = true;

/* The first that is a NaN, or else an infinity. */
CLWHY_COLD uint clwhy_worst_lane(const __private void *value, uint type) {
    uint worst = CLWHY_ORDINARY, found = 0;
    for (uint lane = 0; lane < CLWHY_LANE_COUNT(type); lane++) {
        uint own = clwhy_class(clwhy_lane(value, type, lane), type);
        if (own > worst) worst = own, found = lane;
    }
    return found;
}

/* Puts the handed value on the stack as one that is meant, and gives its class. */
CLWHY_COLD uint clwhy_push(CLWHY_ORIGINS, uint at, uint type) {
    const __private void *value = origins->handed;
    uint worst = clwhy_class(clwhy_lane(value, type, clwhy_worst_lane(value, type)), type);
    origins->stacked[at] = origins->handed[0];
    origins->stack[at].type = type;
    origins->stack[at].tag = worst == CLWHY_NAN ? CLWHY_IS_NAN : 0;
    return worst;
}

/* CLWHY_KEYS if it is not there. NaNs and infinities are kept apart. */
CLWHY_COLD uint clwhy_find_key(CLWHY_ORIGINS, uint key, uint tag) {
    for (uint slot = 0; slot < min(origins->keys_used, (uint)CLWHY_KEYS); slot++)
        if (origins->keys[slot] == (key | CLWHY_SHARED_KEY) && !((origins->tags[slot] ^ tag) & CLWHY_IS_NAN)) return slot;
    return CLWHY_KEYS;
}

/* Each site keeps the operands of its latest NaN or infinity. Gives 0 for one that is not kept. */
CLWHY_COLD __private clwhy_detail *clwhy_detail_of(CLWHY_ORIGINS, uint site, bool adds) {
    for (uint slot = 0; slot < min(origins->details_used, (uint)CLWHY_DETAILS); slot++)
        if (origins->details[slot].site == site) return origins->details + slot;
    if (!adds) return 0;
    __private clwhy_detail *detail = origins->details + origins->details_used++ % CLWHY_DETAILS;
    detail->site = site;
    return detail;
}

/* Puts on the stack a value that has been read. Only private memory has keys. */
CLWHY_COLD void clwhy_load(CLWHY_ORIGINS, uint at, uint type, uint key, uint site, ulong place) {
    if (clwhy_push(origins, at, type) == CLWHY_ORDINARY) return;
    uint tag = origins->stack[at].tag, space = CLWHY_SPACE_OF(place);
    bool is_variable = place >> CLWHY_PLACE_REGION_SHIFT & 1;
    if (space == CLWHY_IN_PRIVATE) {
        uint slot = clwhy_find_key(origins, key, tag);
        if (slot == CLWHY_KEYS && tag && (key & CLWHY_SHARED_KEY)) slot = clwhy_find_key(origins, CLWHY_MEMORY_KEY, tag);
        tag = slot < CLWHY_KEYS ? origins->tags[slot] : tag ? tag | origins->evicted : tag;
    } else if (space == CLWHY_IN_LOCAL) {
        tag |= CLWHY_FROM_LOCAL | site << CLWHY_TAG_SITE_SHIFT;
    } else if (!is_variable) {
        __private clwhy_detail *detail = clwhy_detail_of(origins, site, true);
        detail->values[0] = place;
        detail->types = detail->cause = 0;
        tag |= CLWHY_FROM_INPUT | site << CLWHY_TAG_SITE_SHIFT;
    }
    origins->stack[at].tag = tag;
}

#define CLWHY_SOURCE(tag) ((tag) & CLWHY_SOURCE_MASK)

CLWHY_HOT uint clwhy_weight(uint tag) {
    return CLWHY_SOURCE(tag) == CLWHY_MADE ? 3 : CLWHY_SOURCE(tag) == CLWHY_FROM_INPUT ? 2 : CLWHY_SOURCE(tag) != CLWHY_MEANT;
}

CLWHY_HOT uint clwhy_input_of(CLWHY_ORIGINS, uint tag) {
    if (CLWHY_SOURCE(tag) != CLWHY_FROM_INPUT) return 0;
    __private clwhy_detail *detail = clwhy_detail_of(origins, tag >> CLWHY_TAG_SITE_SHIFT, false);
    return detail ? CLWHY_CAUSE_IS_INPUT | detail->values[0] >> CLWHY_PLACE_REGION_SHIFT : 0;
}

/* `sink` is a site plus 1. Where no finding is likely, one entry is enough and nothing is counted. */
CLWHY_COLD void clwhy_tell(CLWHY_ORIGINS, uint kind, uint site, uint tag, const __private clwhy_detail *detail,
                           uint sink, ulong place, bool counts) {
    uint site_and_kind = site << CLWHY_KIND_BITS | kind;
    if (!counts && *clwhy_tally(origins->reports, origins->start, site_and_kind)) return;
    __global uint *entry = clwhy_enter(origins->reports, origins->start, origins->item, &origins->counted, site_and_kind);
    if (!entry) return;
    entry[1] = tag;
    for (uint index = 0; index < 3; index++) clwhy_put(entry + 4 + 2 * index, detail ? detail->values[index] : 0);
    entry[10] = detail ? detail->types : 0;
    entry[11] = detail ? detail->cause : 0;
    entry[12] = sink;
    clwhy_put(entry + 13, place);
}

/* Replaces the operands from `at` on with the result of their operation. */
CLWHY_COLD void clwhy_compute(CLWHY_ORIGINS, uint at, uint type, uint count, uint how, uint site) {
    const __private void *value = origins->handed;
    uint lane = clwhy_worst_lane(value, type), own = clwhy_class(clwhy_lane(value, type, lane), type);
    /* By class: whether an operand has it, the best tag among those, and the tag of one that may be meant. */
    uint present = 0, best[3] = {0, 0, 0}, meant[3] = {~0u, ~0u, ~0u}, types = 0;
    ulong values[3] = {0, 0, 0};
    for (uint index = 0; index < count && own; index++) {
        clwhy_operand operand = origins->stack[at + index];
        const __private void *stacked = origins->stacked + at + index;
        bool is_beside = how != CLWHY_ACROSS_LANES && CLWHY_LANE_COUNT(operand.type) == CLWHY_LANE_COUNT(type);
        ulong bits = clwhy_lane(stacked, operand.type, is_beside ? lane : clwhy_worst_lane(stacked, operand.type));
        uint kind = clwhy_class(bits, operand.type);
        uint tag = (kind == CLWHY_NAN) == !!(operand.tag & CLWHY_IS_NAN) ? operand.tag : 0;
        present |= 1u << kind;
        if (clwhy_weight(tag) > clwhy_weight(best[kind])) best[kind] = tag;
        if (CLWHY_SOURCE(tag) == CLWHY_MEANT || CLWHY_SOURCE(tag) == CLWHY_FROM_INPUT) meant[kind] = tag;
        if (index < 3) values[index] = bits, types |= (operand.type & 0xff) << 8 * index;
    }
    if (clwhy_push(origins, at, type) == CLWHY_ORDINARY) return;
    uint tag, infinite = best[CLWHY_INFINITE];
    if (present & 1u << own) {
        bool may_be_meant = meant[own] != ~0u && (how == CLWHY_BY_CHOICE || own == CLWHY_INFINITE);
        tag = (may_be_meant ? meant[own] : best[own]) | (how == CLWHY_BY_CHOICE ? 0 : CLWHY_COMPUTED);
    } else if (present & 1u << CLWHY_NAN) {
        tag = CLWHY_MEANT;
    } else if (CLWHY_SOURCE(infinite) == CLWHY_MADE) {
        __private clwhy_detail *detail = clwhy_detail_of(origins, infinite >> CLWHY_TAG_SITE_SHIFT, false);
        if (detail) detail->cause = site + 1;
        tag = infinite;
    } else {
        uint cause = clwhy_input_of(origins, infinite);
        __private clwhy_detail *detail = clwhy_detail_of(origins, site, true);
        for (uint index = 0; index < 3; index++) detail->values[index] = values[index];
        detail->types = types | (CLWHY_LANE_COUNT(type) > 1 && how != CLWHY_ACROSS_LANES ? lane + 1 : 0) << 24;
        detail->cause = cause;
        tag = CLWHY_MADE | site << CLWHY_TAG_SITE_SHIFT;
        if (CLWHY_FINITE)
            clwhy_tell(origins, CLWHY_UNDERWAY + (own == CLWHY_NAN), site, tag | origins->stack[at].tag, detail, 0, 0, true);
    }
    origins->stack[at].tag |= tag;
}

/* The value at the bottom of the stack has come to this site, and there to this place unless it is a
   conversion or a loop. Gives whether that may be a fault. */
CLWHY_COLD bool clwhy_arrive(CLWHY_ORIGINS, uint site, ulong place) {
    uint tag = origins->stack[0].tag, source = CLWHY_SOURCE(tag), from = tag >> CLWHY_TAG_SITE_SHIFT;
    bool is_nan = tag & CLWHY_IS_NAN, is_local = CLWHY_SPACE_OF(place) == CLWHY_IN_LOCAL;
    if (source == CLWHY_FROM_INPUT && !is_nan) tag = source = CLWHY_MEANT;
    bool is_fault = source == CLWHY_MADE || (source == CLWHY_FROM_INPUT && (tag & CLWHY_COMPUTED));
    if (is_fault || is_local != (source == CLWHY_FROM_LOCAL))
        clwhy_tell(origins, (is_local ? CLWHY_UNDERWAY : CLWHY_ARRIVED) + is_nan, source == CLWHY_MEANT ? site : from, tag,
                   clwhy_detail_of(origins, from, false), site + 1, place, is_fault);
    return is_fault;
}

/* The value at the bottom of the stack is written. */
CLWHY_COLD void clwhy_store(CLWHY_ORIGINS, uint key, uint site, ulong place) {
    uint tag = origins->stack[0].tag;
    if (CLWHY_SPACE_OF(place) != CLWHY_IN_PRIVATE) {
        clwhy_arrive(origins, site, place);
        return;
    }
    uint slot = clwhy_find_key(origins, key, tag);
    if (slot == CLWHY_KEYS) {
        slot = origins->keys_used++ % CLWHY_KEYS;
        if (origins->keys_used > CLWHY_KEYS && (origins->tags[slot] & CLWHY_IS_NAN)) origins->evicted = origins->tags[slot];
        origins->keys[slot] = key | CLWHY_SHARED_KEY;
    } else if ((key & CLWHY_SHARED_KEY) && CLWHY_SOURCE(origins->tags[slot]) == CLWHY_MEANT) {
        return;
    }
    origins->tags[slot] = tag;
}
