
/* Shared memory has a new address in each run, so the pointers into it have to be moved. */
typedef struct {
    cl_ulong captured, size, now;
} Block;
enum { FORWARD, BACK };

static void move_pointers(void *bytes, size_t size, const Block *blocks, int way) {
    for (size_t at = 0; at + 8 <= size; at += 8) {
        cl_ulong word, moved;
        memcpy(&word, (char *)bytes + at, 8);
        for (const Block *block = blocks; block->size; block++) {
            cl_ulong offset = word - (way == FORWARD ? block->captured : block->now);
            if (offset > block->size) continue;
            moved = (way == FORWARD ? block->now : block->captured) + offset;
            memcpy((char *)bytes + at, &moved, 8);
            if (offset < block->size) break;
        }
    }
}
