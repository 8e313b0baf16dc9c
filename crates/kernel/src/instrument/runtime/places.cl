
/* Where a value is read or written, in one word. */

#define CLWHY_IN_GLOBAL 0ul
#define CLWHY_IN_CONSTANT 1ul
#define CLWHY_IN_LOCAL 2ul
#define CLWHY_IN_PRIVATE 3ul
#define CLWHY_SOMEWHERE(space) (space << CLWHY_PLACE_SPACE_SHIFT)
#define CLWHY_SPACE_OF(place) ((place) >> CLWHY_PLACE_SPACE_SHIFT & 3)
#define CLWHY_WHOLE(region) ((ulong)(region) << CLWHY_PLACE_REGION_SHIFT)

/* `space` is a span's flag, or 0 for the generic space. */
CLWHY_HOT ulong clwhy_place(clwhy_span span, ulong at, ulong element, uint space) {
    space = space ? space : span.flags;
    ulong place = CLWHY_SOMEWHERE((space & CLWHY_GLOBAL     ? CLWHY_IN_GLOBAL
                                   : space & CLWHY_CONSTANT ? CLWHY_IN_CONSTANT
                                   : space & CLWHY_LOCAL    ? CLWHY_IN_LOCAL
                                                            : CLWHY_IN_PRIVATE));
    if (span.region >> (64 - CLWHY_PLACE_REGION_SHIFT)) return place;
    if (element >> (CLWHY_PLACE_SPACE_SHIFT - CLWHY_PLACE_ELEMENT_SHIFT)) element = 0;
    ulong offset = (at - span.start) & ((1ul << CLWHY_PLACE_ELEMENT_SHIFT) - 1);
    return place | CLWHY_WHOLE(span.region) | element << CLWHY_PLACE_ELEMENT_SHIFT | offset;
}

/* Bytes may alias any type. */
CLWHY_HOT ulong clwhy_bits(const __private void *value, uint size) {
    ulong bits = 0;
#pragma unroll
    for (uint at = 0; at < 8; at++)
        if (at < size) bits |= (ulong)((const __private uchar *)value)[at] << 8 * at;
    return bits;
}
