/* What every check rests on: spans, a work-item's state, and the report. */

/* The value of an expression, with no qualifier and no array in its type, and a zero of a struct. */
#ifdef __cplusplus
/* A constant in braces may narrow, and is no constant once it has a check. */
#pragma clang diagnostic ignored "-Wc++11-narrowing"
template <class T> __attribute__((always_inline)) T clwhy_value_of(T value) { return value; }
template <class T> __attribute__((always_inline)) T clwhy_zero() {
    struct { char bytes[sizeof(T)]; } zero = {};
    return __builtin_bit_cast(T, zero);
}
#define CLWHY_VALUE(expression) clwhy_value_of(expression)
#define CLWHY_ZERO(type) clwhy_zero<type>()
/* A lambda may not take the address of what it has captured, but may that of this. */
#define CLWHY_OBJECT(object) ((void)0, object)
#else
#define CLWHY_VALUE(expression) ((void)0, expression)
#define CLWHY_ZERO(type) ((struct { type clwhy_zero; }){}).clwhy_zero
#define CLWHY_OBJECT(object) object
#endif

#define CLWHY_AT(pointer) ((ulong)(size_t)(pointer))
#define CLWHY_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define CLWHY_HOT CLWHY_STATIC __attribute__((always_inline))
#define CLWHY_COLD CLWHY_STATIC __attribute__((noinline))

/* The vectorizer of Intel's CPU driver can crash on the address of a private variable as a number,
   and makes checks slow. */
#if CLWHY_SCALAR && defined cl_intel_vec_len_hint
#define CLWHY_LANES __attribute__((intel_vec_len_hint(1)))
#else
#define CLWHY_LANES
#endif

/* Ends a check, a branch or a loop, so that its ways meet before any goes on. PoCL copies the rest of a
   kernel for each way out of a stretch that holds a barrier. That takes long, and where the ways
   differ between work-items it goes wrong. */
#if CLWHY_GATHERS && defined POCL_DEVICE_ADDRESS_BITS
#define CLWHY_JOIN __asm__ volatile("");
#else
#define CLWHY_JOIN
#endif

/* PoCL would also put barriers of its own into the loops of an inlined check. */
#if CLWHY_IS_LARGE || CLWHY_GATHERS && defined POCL_DEVICE_ADDRESS_BITS
#define CLWHY_WATCH CLWHY_COLD
#else
#define CLWHY_WATCH CLWHY_HOT
#endif

/* Only a fault needs the work-item's number, unless the instrumented kernel is deep. But PoCL inlines
   each function that asks for it, which with the checks of values takes ten times as long to build. */
#if CLWHY_DEEP || CLWHY_VALUES && defined POCL_DEVICE_ADDRESS_BITS
#define CLWHY_KEEPS_ITEM 1
#define CLWHY_ITEM clwhy->item
#else
#define CLWHY_KEEPS_ITEM 0
#define CLWHY_ITEM clwhy_item()
#endif

/* A span's flags, above those of an argument. */
#define CLWHY_LOOKED_UP 0x100u
#define CLWHY_GLOBAL 0x200u
#define CLWHY_CONSTANT 0x400u
#define CLWHY_LOCAL 0x800u
#define CLWHY_PRIVATE 0x1000u

/* The memory that a pointer was derived from. An image has its width for a size. */
typedef struct {
    ulong start, size;
    uint region, flags;
#if CLWHY_DEEP
    __global ulong *cells;
    __global uchar *written;
    __private uint *marks;
    uint shift;
    /* Of local memory: the cells from this one on are known to be written. */
    uint unseen;
#endif
} clwhy_span;

typedef struct {
    __global uint *reports;
    /* Where its own begins among them, in bytes. */
    uint start;
    /* A bit for each tally that has counted this work-item, modulo 32. */
    uint counted;
    /* How many of its accesses were out of bounds. */
    uint misses;
    /* Whether it runs on copies of the program's memory, and so must have no other effect. */
    bool on_copies;
    __local uint *votes;
    uint round;
    /* The barriers that it misses after its first are no new faults. */
    bool has_missed_a_barrier;
#if CLWHY_SLOTS
    clwhy_span known[CLWHY_SLOTS];
#endif
#if CLWHY_VALUES
    __private struct clwhy_origins *origins;
    /* Whether they have been opened, and whether an integer operation has gone wrong. */
    bool has_origins, has_miscounted;
    /* Whether it runs a stretch without tests and reports, and has met what must have it run again with them. */
    bool skims, has_doubts;
#endif
#if CLWHY_TRAIL
    bool is_followed;
    ulong time;
#endif
#if CLWHY_KEEPS_ITEM
    ulong item;
#endif
#if CLWHY_DEEP
    __global ulong *shadow;
    ulong share, group, groups;
    uint checks, muted_by_polls, epoch_bits, local_epoch, global_epoch, seat, seats;
    uint width, height, corner[3], extent[3];
#endif
} clwhy_state;

#define CLWHY_STATE __private clwhy_state *clwhy

CLWHY_HOT clwhy_span clwhy_object(ulong start, ulong size, uint region, uint flags) {
    clwhy_span span;
    span.start = start;
    span.size = size;
    span.region = region;
    span.flags = flags;
#if CLWHY_DEEP
    span.cells = 0;
    span.written = 0;
    span.marks = 0;
    span.shift = 0;
    span.unseen = 1;
#endif
    return span;
}

#define CLWHY_ANYWHERE clwhy_object(0, ~0ul, CLWHY_UNKNOWN_REGION, 0)
#define CLWHY_NOWHERE clwhy_object(0, 0, CLWHY_NULL_REGION, 0)

CLWHY_HOT clwhy_span clwhy_argument(ulong start, ulong word, uint region, uint space) {
    uint flags = word >> CLWHY_FLAGS_SHIFT;
    bool unknown = flags & CLWHY_UNKNOWN;
    ulong size = word & ((1ul << CLWHY_FLAGS_SHIFT) - 1);
    return clwhy_object(unknown ? 0 : start, unknown ? ~0ul : size, region, flags | space);
}

#define CLWHY_POSITION(axis) ((ulong)(get_global_id(axis) - get_global_offset(axis)))

/* Its position in the launch, counted along dimension 0 first. */
CLWHY_HOT ulong clwhy_item(void) {
    ulong row = CLWHY_POSITION(2) * get_global_size(1) + CLWHY_POSITION(1);
    return row * get_global_size(0) + CLWHY_POSITION(0);
}

CLWHY_HOT void clwhy_begin(CLWHY_STATE, __global uint *reports, uint mode) {
    clwhy->reports = reports;
    clwhy->start = mode & ~1u;
    clwhy->on_copies = mode & 1;
    clwhy->counted = clwhy->misses = 0;
#if CLWHY_KEEPS_ITEM
    clwhy->item = clwhy_item();
#endif
#if CLWHY_SLOTS
    for (uint slot = 0; slot < CLWHY_SLOTS; slot++) clwhy->known[slot].flags = 0;
#endif
}

CLWHY_HOT uint clwhy_tally_number(uint site_and_kind) {
    uint kind = site_and_kind & ((1u << CLWHY_KIND_BITS) - 1);
    uint group = kind >= CLWHY_OPERANDS ? kind - CLWHY_OPERANDS : kind < CLWHY_SUBSCRIPT ? 0 : kind - CLWHY_SUBSCRIPT + 1;
    return (site_and_kind >> CLWHY_KIND_BITS) * CLWHY_CLASSES + group;
}

CLWHY_HOT volatile __global uint *clwhy_tally(__global uint *reports, uint start, uint site_and_kind) {
    return reports + start / 4 + CLWHY_TALLIES_START + clwhy_tally_number(site_and_kind) * CLWHY_TALLY_WORDS;
}

/* Counts the work-item, and gives the entry that it is to fill, if any. */
CLWHY_HOT __global uint *clwhy_enter(__global uint *reports, uint start, ulong item, __private uint *counted,
                                     uint site_and_kind) {
    volatile __global uint *report = reports + start / 4, *tally = clwhy_tally(reports, start, site_and_kind);
    /* From then on the instrumented kernel may go other ways than the original. */
    if (report[CLWHY_STRAYED_WORD] | report[CLWHY_STUCK_WORD]) return 0;
    uint number = clwhy_tally_number(site_and_kind), bit = 1u << (number & 31);
    if ((*counted & bit) && tally[0]) return 0;
    *counted |= bit;

    uint low = item < 0xfffffffeul ? item : 0xfffffffeu;
    bool is_first = atomic_inc(tally) == 0;
    bool is_lowest = tally[1] < ~low && atomic_max(tally + 1, ~low) < ~low;
    if (low > tally[2]) atomic_max(tally + 2, low);
    if (!is_first && !(is_lowest && *report < CLWHY_SHARED_ENTRIES)) return 0;
    uint index = atomic_inc(report);
    if (start) *reports = 1;
    if (index >= CLWHY_ENTRIES) return 0;
    __global uint *entry = reports + start / 4 + CLWHY_HEADER_WORDS + index * CLWHY_ENTRY_WORDS;
    entry[0] = number << CLWHY_KIND_BITS | (site_and_kind & ((1u << CLWHY_KIND_BITS) - 1));
    entry[2] = item;
    entry[3] = item >> 32;
    return entry;
}

CLWHY_HOT void clwhy_put(__global uint *words, ulong value) {
    words[0] = value;
    words[1] = value >> 32;
}

/* It takes the state by value, which can then stay in registers. Gives the new `counted`. */
CLWHY_COLD uint clwhy_record(__global uint *reports, uint start, ulong item, uint counted, uint site_and_kind,
                             uint region, ulong offset, ulong size, ulong bytes, uint element) {
    if ((site_and_kind & ((1u << CLWHY_KIND_BITS) - 1)) == CLWHY_OUT_OF_BOUNDS && (long)offset >= 0) {
        volatile __global uint *tally = clwhy_tally(reports, start, site_and_kind);
        uint reach = offset + bytes < 0xfffffffful ? offset + bytes : 0xffffffffu;
        if (reach > tally[3]) atomic_max(tally + 3, reach);
    }
    __global uint *entry = clwhy_enter(reports, start, item, &counted, site_and_kind);
    if (entry) {
        entry[1] = region;
        clwhy_put(entry + 4, offset);
        clwhy_put(entry + 6, size);
        clwhy_put(entry + 8, bytes);
        entry[10] = element;
    }
    return counted;
}

/* Whether to look into something now. A skim leaves that to the second run, if it `matters` even when
   it leaves no trace. */
CLWHY_HOT bool clwhy_pursues(CLWHY_STATE, bool is_there, bool matters) {
#if CLWHY_VALUES
    if (clwhy->skims) {
        clwhy->has_doubts |= is_there & matters;
        return false;
    }
#endif
    return !CLWHY_LIKELY(!is_there);
}

CLWHY_HOT void clwhy_note(CLWHY_STATE, uint site, uint kind, uint region, ulong offset, ulong size,
                          ulong bytes, uint element) {
    if (!clwhy_pursues(clwhy, true, true)) return;
    clwhy->counted = clwhy_record(clwhy->reports, clwhy->start, CLWHY_ITEM, clwhy->counted,
                                  site << CLWHY_KIND_BITS | kind, region, offset, size, bytes, element);
}
