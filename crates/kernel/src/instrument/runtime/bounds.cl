/* Whether an access stays within the memory that its pointer was derived from. */

/* The limit does not depend on the address, so a loop is left with one comparison. */
CLWHY_HOT bool clwhy_holds(clwhy_span span, ulong at, ulong bytes) {
    return at - span.start < (span.size < bytes ? 0 : span.size - bytes + 1);
}

/* For a pointer that another address space counts from elsewhere. A span that was looked up would
   lose its second chance there, and could raise a false alarm. */
CLWHY_HOT clwhy_span clwhy_moved(clwhy_span span, ulong distance) {
    if (distance && (span.flags & CLWHY_LOOKED_UP)) return CLWHY_ANYWHERE;
    if (span.size != ~0ul) span.start += distance;
    return span;
}

#if CLWHY_SLOTS
/* The span of a pointer that was loaded or made from an integer: the nearest one. Where there
   may be memory that we do not know, it must hold the pointer. */
CLWHY_COLD clwhy_span clwhy_look_up(CLWHY_STATE, ulong at, uint space, bool knows_all) {
    clwhy_span nearest = CLWHY_ANYWHERE;
    ulong least = knows_all ? ~0ul : 1;
    for (uint slot = 0; slot < CLWHY_SLOTS; slot++) {
        if (!(clwhy->known[slot].flags & space)) continue;
        clwhy_span span = clwhy->known[slot];
        ulong offset = at - span.start;
        ulong distance = at < span.start ? -offset : offset < span.size ? 0 : offset - span.size + 1;
        if (distance < least) {
            least = distance;
            nearest = span;
            nearest.flags |= CLWHY_LOOKED_UP;
        }
    }
    return !at && least && space == CLWHY_GLOBAL ? CLWHY_NOWHERE : CLWHY_VALUE(nearest);
}

/* The nearest span may be the wrong one, so any that admits the access will do. */
CLWHY_COLD clwhy_span clwhy_reconsider(CLWHY_STATE, clwhy_span span, ulong at, ulong bytes) {
    uint space = span.flags & (CLWHY_GLOBAL | CLWHY_CONSTANT | CLWHY_LOCAL | CLWHY_PRIVATE);
    for (uint slot = 0; slot < CLWHY_SLOTS; slot++) {
        if (clwhy_holds(span, at, bytes) && !(span.flags & CLWHY_READ_ONLY)) break;
        if ((clwhy->known[slot].flags & space) && clwhy_holds(clwhy->known[slot], at, bytes))
            span = clwhy->known[slot];
    }
    return span;
}

#define CLWHY_SETTLE(span, at, bytes) \
    if (span.flags & CLWHY_LOOKED_UP) span = clwhy_reconsider(clwhy, span, at, bytes)
#else
#define CLWHY_SETTLE(span, at, bytes)
#endif

/* Whether to perform the access. Where a variable lies is the compiler's choice, so an access is
   misaligned only if both its address and its offset are. A local argument, though, is aligned
   only for its own type. */
CLWHY_HOT bool clwhy_admits(CLWHY_STATE, uint site, clwhy_span span, ulong at, ulong bytes,
                            uint element, uint alignment, bool writes) {
    CLWHY_SETTLE(span, at, bytes);
    ulong offset = at - span.start;
    bool inside = clwhy_holds(span, at, bytes);
    bool forbidden = writes && (span.flags & CLWHY_READ_ONLY);
    bool is_local_argument = (span.flags & CLWHY_LOCAL) && span.region % 2 == 0;
    bool misaligned = (is_local_argument || (offset & (alignment - 1))) && (at & (alignment - 1));
    if (CLWHY_LIKELY(inside & !forbidden & !misaligned)) return true;
    uint kind = !inside ? CLWHY_OUT_OF_BOUNDS : misaligned ? CLWHY_MISALIGNED : CLWHY_WRITES_READ_ONLY;
    clwhy->misses += !inside;
    clwhy_note(clwhy, site, kind, span.region, offset, span.size, bytes,
               kind == CLWHY_MISALIGNED ? alignment : element);
    return writes && kind == CLWHY_WRITES_READ_ONLY;
}

/* Below this index, clwhy_admits is sure to admit the elements from `base` on. It is the same throughout
   a loop, which is then left with one narrow comparison. */
CLWHY_HOT uint clwhy_room(clwhy_span span, ulong base, ulong element, uint alignment, bool writes) {
    ulong count = (span.size - (base - span.start)) / element;
    bool is_plain = clwhy_holds(span, base, element) & !(base & (alignment - 1)) &
                    !(writes && (span.flags & CLWHY_READ_ONLY));
    return !is_plain ? 0 : count < 2 ? 1 : count < 0x80000000u ? count : 0x80000000u;
}

/* Whether a write may go through this span. Memory that we do not know has no copy. */
CLWHY_HOT bool clwhy_stays(CLWHY_STATE, clwhy_span span) {
    if (CLWHY_LIKELY(!clwhy->on_copies || span.size != ~0ul)) return true;
    clwhy->reports[CLWHY_STRAYED_WORD] = 1;
    return false;
}

/* A read that is refused gives 0, so a search that has left its buffer might never end. */
#define CLWHY_MOST_MISSES 4096
#define CLWHY_IS_LOST (clwhy->misses > CLWHY_MOST_MISSES)

CLWHY_HOT volatile __global uint *clwhy_stuck(CLWHY_STATE) {
    return clwhy->reports + clwhy->start / 4 + CLWHY_STUCK_WORD;
}

CLWHY_HOT void clwhy_give_up(CLWHY_STATE) {
    *clwhy_stuck(clwhy) = 1;
    clwhy->misses = CLWHY_MOST_MISSES + 1;
}

/* Whether an index lies within its row, member or vector. */
CLWHY_HOT bool clwhy_indexes(CLWHY_STATE, uint site, uint region, ulong index, ulong length) {
    if (CLWHY_LIKELY(index < length)) return true;
    clwhy_note(clwhy, site, CLWHY_SUBSCRIPT, region, index, length, 0, 0);
    return false;
}
