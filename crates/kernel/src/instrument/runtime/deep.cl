/* Finds races and reads of unwritten memory.

   A cell of shadow memory holds a stamp of the latest plain write, one of a read and, in a program
   with atomic functions, one of an atomic write. From its lowest bit,
   a stamp has the site plus 1 (0 if it only says that the cell is written), two flags, a hash of
   the value, the epoch and the work-item. An epoch counts a group's barriers for one address space.
   Two accesses race if they come from different work-items, and from different groups or one epoch.
   A stamp that is lost to another can hide a race, but cannot make one up. */

#define CLWHY_SITE_MASK 0x3ffful
#define CLWHY_ATOMIC 0x4000u
/* On a read, that several work-items made it. Also an asynchronous copy, which all make. */
#define CLWHY_SEVERAL 0x8000u
#define CLWHY_HASH_SHIFT 16
/* In place of a hash, on a read or an atomic write: that several groups made it. */
#define CLWHY_SEVERAL_GROUPS (1u << CLWHY_HASH_SHIFT)
#define CLWHY_EPOCH_SHIFT 24
#define CLWHY_READS 1u
#define CLWHY_WRITES 2u
/* How two accesses that nothing orders are related. */
#define CLWHY_IN_ONE_GROUP 1u
#define CLWHY_ACROSS_GROUPS 2u

#define CLWHY_GLOBAL_RACES 1u
#define CLWHY_LOCAL_RACES 2u
#define CLWHY_UNWRITTEN_READS 4u

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define clwhy_exchange atom_xchg
#else
/* Work-items in lockstep all find the same stamp before, and one another's only afterwards. */
CLWHY_HOT ulong clwhy_exchange(volatile __global ulong *cell, ulong stamp) {
    ulong before = *cell;
    *cell = stamp;
    ulong after = *cell;
    return after == stamp ? before : after;
}
#endif

CLWHY_HOT void clwhy_begin_deep(CLWHY_STATE, __global ulong *shadow, ulong share, uint checks,
                                uint muted_by_polls) {
    ulong items = (ulong)get_global_size(0) * get_global_size(1) * get_global_size(2);
    uint item_bits = 64 - clz(items);
    clwhy->shadow = shadow;
    clwhy->share = share;
    clwhy->muted_by_polls = muted_by_polls;
    clwhy->checks = item_bits > 32 ? checks & CLWHY_UNWRITTEN_READS : checks;
    clwhy->epoch_bits = clamp(64 - CLWHY_EPOCH_SHIFT - (int)item_bits, 8, 31);
    clwhy->local_epoch = clwhy->global_epoch = 0;
    clwhy->width = get_global_size(0);
    clwhy->height = get_global_size(1);
    clwhy->group = clwhy->seat = 0;
    clwhy->groups = clwhy->seats = 1;
#define CLWHY_ADD_AXIS(axis) \
    clwhy->corner[axis] = CLWHY_POSITION(axis) - get_local_id(axis); \
    clwhy->extent[axis] = get_local_size(axis); \
    clwhy->group += get_group_id(axis) * clwhy->groups; \
    clwhy->groups *= get_num_groups(axis); \
    clwhy->seat += get_local_id(axis) * clwhy->seats; \
    clwhy->seats *= get_local_size(axis);
    CLWHY_ADD_AXIS(0) CLWHY_ADD_AXIS(1) CLWHY_ADD_AXIS(2)
}

CLWHY_HOT clwhy_span clwhy_shade_buffer(CLWHY_STATE, clwhy_span span, __global uchar *written,
                                        ulong origin, ulong cell_and_shift) {
    if (written) span.written = written + origin;
    if (cell_and_shift && (clwhy->checks & CLWHY_GLOBAL_RACES))
        span.cells = clwhy->shadow + CLWHY_CELL_WORDS * (cell_and_shift >> 2);
    span.shift = cell_and_shift & 3;
    return span;
}

/* If the array's share is too small for all groups, it goes to the first and the last. */
CLWHY_HOT clwhy_span clwhy_shade_local(CLWHY_STATE, clwhy_span span, uint array, uint shift) {
    ulong cells = (span.size + (1 << shift) - 1) >> shift;
    ulong room = clwhy->share / (cells ? cells : ~0ul), from_last = clwhy->groups - 1 - clwhy->group;
    ulong place = from_last < room / 2 ? room - 1 - from_last : clwhy->group;
    if (from_last < room / 2 || place < room - room / 2)
        span.cells = clwhy->shadow + CLWHY_CELL_WORDS * (CLWHY_FIRST_CELL + array * clwhy->share + place * cells);
    span.shift = shift;
    span.unseen = span.cells ? cells : 0;
    return span;
}

/* A private variable has a bit for each of its grains. */
#define CLWHY_MARK_WORDS(bytes, shift) (((bytes) + (32 << (shift)) - 1) >> (shift) >> 5)

CLWHY_HOT clwhy_span clwhy_shade_private(clwhy_span span, __private uint *marks, ulong words, uint shift) {
    if (words == CLWHY_MARK_WORDS(span.size, shift)) span.marks = marks;
    span.shift = shift;
    return span;
}

CLWHY_HOT void clwhy_pass_barrier(CLWHY_STATE, uint fences) {
    uint last = (1u << clwhy->epoch_bits) - 1;
    clwhy->local_epoch += (fences & CLK_LOCAL_MEM_FENCE) && clwhy->local_epoch < last;
    clwhy->global_epoch += (fences & CLK_GLOBAL_MEM_FENCE) && clwhy->global_epoch < last;
}

CLWHY_HOT uint clwhy_hash(const __private void *value, uint size, uint most) {
    uint hash = 0;
    for (uint at = 0; at < min(size, most); at++) hash = hash * 31 + ((const __private uchar *)value)[at];
    return (hash & 0xff) << CLWHY_HASH_SHIFT;
}

CLWHY_HOT uint clwhy_owner(CLWHY_STATE, ulong stamp) {
    return stamp >> CLWHY_EPOCH_SHIFT >> clwhy->epoch_bits;
}

CLWHY_HOT bool clwhy_in_group(CLWHY_STATE, uint item) {
    uint row = item / clwhy->width, plane = row / clwhy->height;
    return item - row * clwhy->width - clwhy->corner[0] < clwhy->extent[0] &&
           row - plane * clwhy->height - clwhy->corner[1] < clwhy->extent[1] &&
           plane - clwhy->corner[2] < clwhy->extent[2];
}

/* 0 if the other access is ordered before this one. The last epoch stands for all later. */
CLWHY_HOT uint clwhy_concurrency(CLWHY_STATE, ulong other, ulong own, bool is_local) {
    uint last = (1u << clwhy->epoch_bits) - 1, epoch = (own >> CLWHY_EPOCH_SHIFT) & last;
    bool same_epoch = ((other >> CLWHY_EPOCH_SHIFT) & last) == epoch && epoch != last;
    uint owner = clwhy_owner(clwhy, other);
    if (!(other & CLWHY_SITE_MASK)) return 0;
    if (owner == clwhy->item) return same_epoch && (other & CLWHY_SEVERAL);
    return is_local || clwhy_in_group(clwhy, owner) ? same_epoch : CLWHY_ACROSS_GROUPS;
}

/* For accesses that do not race with their like. The first stays, since it is the likeliest to be
   overtaken. */
CLWHY_HOT void clwhy_leave_shared(CLWHY_STATE, volatile __global ulong *slot, ulong own, bool is_local) {
    ulong first = *slot, kept = own;
    if (first & CLWHY_SEVERAL_GROUPS) return;
    uint concurrency = clwhy_concurrency(clwhy, first, own, is_local);
    if (concurrency) kept = first | CLWHY_SEVERAL;
    if (concurrency == CLWHY_ACROSS_GROUPS && !((first ^ own) & CLWHY_SITE_MASK))
        kept |= CLWHY_SEVERAL_GROUPS;
    if (kept != first) clwhy_exchange(slot, kept);
}

/* The access that this one races with. One of another group counts for more, since no barrier helps. */
typedef struct {
    ulong stamp;
    uint concurrency;
} clwhy_rival;

CLWHY_HOT void clwhy_weigh(CLWHY_STATE, __private clwhy_rival *rival, ulong other, bool is_shared,
                           ulong own, bool is_local) {
    if (!other || (other & own & CLWHY_ATOMIC)) return;
    uint concurrency = is_shared && (other & CLWHY_SEVERAL_GROUPS)
                           ? CLWHY_ACROSS_GROUPS : clwhy_concurrency(clwhy, other, own, is_local);
    if (concurrency > rival->concurrency) {
        rival->stamp = other;
        rival->concurrency = concurrency;
    }
}

/* Gives 0 if nothing had written the cell. */
CLWHY_HOT ulong clwhy_stamp(CLWHY_STATE, volatile __global ulong *cell, ulong own, uint how,
                            bool is_local, __private clwhy_rival *rival) {
    bool writes = how & CLWHY_WRITES, is_atomic = how & CLWHY_ATOMIC;
    ulong atomic = CLWHY_CELL_WORDS > 2 ? cell[2] : 0, write;
    if (writes && !is_atomic) {
        write = clwhy_exchange(cell, own);
    } else {
        clwhy_leave_shared(clwhy, cell + 1 + writes, own, is_local);
        write = cell[0];
    }
    /* Many work-items may set one flag to one value. */
    bool repeats = !(how & (CLWHY_READS | CLWHY_ATOMIC)) && !((write ^ own) & 0xff << CLWHY_HASH_SHIFT);
    if (!repeats) clwhy_weigh(clwhy, rival, write, false, own, is_local);
    if (writes) clwhy_weigh(clwhy, rival, cell[1], true, own, is_local);
    if (CLWHY_CELL_WORDS > 2 && !is_atomic) clwhy_weigh(clwhy, rival, cell[2], true, own, is_local);
    return write | atomic;
}

/* Once a group has used what an atomic function returned, a lock or a flag may order its accesses. */
CLWHY_HOT volatile __global uint *clwhy_polled(CLWHY_STATE) {
    return (volatile __global uint *)clwhy->shadow + clwhy->group % CLWHY_POLL_WORDS;
}

CLWHY_HOT void clwhy_poll(CLWHY_STATE) {
    if (clwhy->muted_by_polls) atomic_or(clwhy_polled(clwhy), 1);
}

CLWHY_HOT bool clwhy_is_muted(CLWHY_STATE, bool is_local) {
    return (clwhy->muted_by_polls & (is_local ? CLWHY_LOCAL_RACES : CLWHY_GLOBAL_RACES)) &&
           atomic_or(clwhy_polled(clwhy), 0);
}

/* A variable without a value has the region of the one that was declared so, and any other has 0. */
CLWHY_HOT void clwhy_use(CLWHY_STATE, uint site, uint unset) {
    if (unset) clwhy_note(clwhy, site, CLWHY_UNWRITTEN, unset, 0, 0, 0, 0);
    CLWHY_JOIN
}

CLWHY_HOT void clwhy_inherit(__private uint *heir, uint unset) { *heir = max(*heir, unset); }

/* For an access that was admitted. `how` has the flags of a stamp and its hash too. A read counts
   as unwritten only if all of it is, since structs have padding and vectors have spare lanes. */
CLWHY_WATCH void clwhy_watch_closely(CLWHY_STATE, uint site, clwhy_span span, ulong at, ulong bytes,
                                    uint element, uint how) {
    CLWHY_SETTLE(span, at, bytes);
    ulong offset = at - span.start, latest = 0;
    bool is_local = span.flags & CLWHY_LOCAL, unwritten = false;
    if (span.cells) {
        bool has_owner = site < CLWHY_SITE_MASK && !((offset | bytes) & ((1 << span.shift) - 1)) &&
                         (!is_local || (clwhy->checks & CLWHY_LOCAL_RACES));
        ulong who = clwhy->item << clwhy->epoch_bits | (is_local ? clwhy->local_epoch : clwhy->global_epoch);
        ulong own = who << CLWHY_EPOCH_SHIFT | (how & ~CLWHY_SITE_MASK) | (site + 1);
        clwhy_rival rival = {0, 0};
        for (ulong index = offset >> span.shift; index << span.shift < offset + bytes; index++) {
            volatile __global ulong *cell = span.cells + CLWHY_CELL_WORDS * index;
            if (has_owner) {
                latest |= clwhy_stamp(clwhy, cell, own, how, is_local, &rival);
            } else {
                latest |= *cell | (CLWHY_CELL_WORDS > 2 ? cell[2] : 0);
                if (how & CLWHY_WRITES) *cell = CLWHY_SEVERAL;
            }
        }
        if (rival.concurrency && !clwhy_is_muted(clwhy, is_local))
            clwhy_note(clwhy, site, rival.concurrency == CLWHY_ACROSS_GROUPS ? CLWHY_RACE_OF_GROUPS : CLWHY_RACE,
                       span.region, offset, rival.stamp & CLWHY_SEVERAL ? ~0ul : clwhy_owner(clwhy, rival.stamp),
                       (rival.stamp & CLWHY_SITE_MASK) - 1, element);
        unwritten = is_local && !latest;
    }
#define CLWHY_MARK(type) \
    { \
        unwritten = true; \
        for (ulong done = 0; done < bytes; done += sizeof(type)) { \
            type marks = *(__global type *)(span.written + offset + done), all = (type)0x01010101; \
            unwritten &= !marks; \
            if ((how & CLWHY_WRITES) && marks != all) *(__global type *)(span.written + offset + done) = all; \
        } \
    }
    if (span.written && (CLWHY_AT(span.written + offset) | bytes) % 4) CLWHY_MARK(uchar)
    else if (span.written) CLWHY_MARK(uint)
    /* An asynchronous copy only moves it. */
    bool uses = (how & CLWHY_READS) && !(how & CLWHY_SEVERAL);
    if (unwritten && uses && (clwhy->checks & CLWHY_UNWRITTEN_READS))
        clwhy_note(clwhy, site, CLWHY_UNWRITTEN, span.region, offset, 0, bytes, element);
}

CLWHY_HOT void clwhy_watch(CLWHY_STATE, uint site, clwhy_span span, ulong at, ulong bytes, uint element,
                           uint how) {
    if (span.cells || span.written || (span.flags & CLWHY_LOOKED_UP))
        clwhy_watch_closely(clwhy, site, span, at, bytes, element, how);
    CLWHY_JOIN
}

/* Of the marks from `low` up to `high`, those in this word. */
CLWHY_HOT uint clwhy_marks_in(uint word, int low, int high) {
    int from = max(low - 32 * (int)word, 0), to = min(high - 32 * (int)word, 32);
    return from < to ? ~0u >> (32 - (to - from)) << from : 0;
}

/* A few words are each named by a constant. They then stay in registers, and the compiler drops the
   check wherever it sees that all is written. */
CLWHY_HOT void clwhy_watch_private(CLWHY_STATE, uint site, clwhy_span span, ulong at, ulong bytes,
                                   uint element, uint how) {
    if (span.marks) {
        uint offset = at - span.start, words = CLWHY_MARK_WORDS(span.size, span.shift), found = 0, missing = 0;
        int low = offset >> span.shift, high = (offset + (uint)bytes + (1 << span.shift) - 1) >> span.shift;
#define CLWHY_MARK_WORD(word)                                      \
    {                                                              \
        uint touched = clwhy_marks_in(word, low, high);            \
        found |= span.marks[word] & touched;                       \
        missing |= ~span.marks[word] & touched;                    \
        if (how & CLWHY_WRITES) span.marks[word] |= touched;       \
    }
        if (words <= 4) {
            CLWHY_MARK_WORD(0)
            if (words > 1) CLWHY_MARK_WORD(1)
            if (words > 2) CLWHY_MARK_WORD(2)
            if (words > 3) CLWHY_MARK_WORD(3)
        } else if (bytes >> span.shift <= 1) {
            CLWHY_MARK_WORD(low >> 5)
        } else {
            for (uint word = low >> 5; 32 * word < high; word++) CLWHY_MARK_WORD(word)
        }
        if (!CLWHY_LIKELY(!missing || found) && (how & CLWHY_READS) && (clwhy->checks & CLWHY_UNWRITTEN_READS))
            clwhy_note(clwhy, site, CLWHY_UNWRITTEN, span.region, offset, 0, bytes, element);
    }
    CLWHY_JOIN
}

CLWHY_HOT void clwhy_watch_generic(CLWHY_STATE, uint site, clwhy_span span, ulong at, ulong bytes,
                                   uint element, uint how) {
    clwhy_watch_private(clwhy, site, span, at, bytes, element, how);
    clwhy_watch(clwhy, site, span, at, bytes, element, how);
}

/* Whether the cell of this index is written. A stale answer can only be no. */
#define CLWHY_IS_WRITTEN(cells, index) (*(__global uint *)(cells + CLWHY_CELL_WORDS * (index)) != 0)

/* Each call looks at a few more cells, so a loop soon has seen all of a tile written. */
CLWHY_COLD uint clwhy_see_more(__global ulong *cells, uint unseen) {
    uint count = min(unseen, 8u), written = 0;
    for (uint back = 1; back <= 8; back++) written += back <= count && CLWHY_IS_WRITTEN(cells, unseen - back);
    return written == count ? unseen - count : unseen;
}

/* For an access to local memory that nothing between the same two barriers can race with, as the source
   shows. It only has to find that memory written. */
CLWHY_HOT void clwhy_watch_quietly(CLWHY_STATE, uint site, __private clwhy_span *span, ulong at, ulong bytes,
                                   uint element, uint how) {
    if (!CLWHY_LIKELY(!span->unseen)) {
        bool is_local = span->cells && (span->flags & (CLWHY_LOCAL | CLWHY_LOOKED_UP)) == CLWHY_LOCAL;
        if (is_local && CLWHY_IS_WRITTEN(span->cells, (uint)(at - span->start) >> span->shift))
            span->unseen = clwhy_see_more(span->cells, span->unseen);
        else
            clwhy_watch(clwhy, site, *span, at, bytes, element, how);
    }
    CLWHY_JOIN
}

/* The group shares the work, and passes a barrier where it waits for the copy. */
CLWHY_WATCH void clwhy_watch_copy(CLWHY_STATE, uint site, clwhy_span span, ulong at, ulong count,
                                ulong stride, uint element, uint how) {
    for (ulong index = clwhy->seat; index < count; index += clwhy->seats)
        clwhy_watch_closely(clwhy, site, span, at + index * stride * element, element, element, how | CLWHY_SEVERAL);
}
