// Writes and checks one slab of a buffer. Each word's value depends on its place, so an address
// that wraps around, or two buffers that share pages, show as a mismatch.

uint expected(size_t word, uint seed) {
    // Two shifts, since size_t may have only 32 bits.
    return (uint)word * 2654435761u + (uint)(word >> 16 >> 16) * 40503u + seed;
}

size_t first_word(uint slab) {
    return ((size_t)slab * get_global_size(0) + get_global_id(0)) * ITEM_WORDS;
}

kernel void write_slab(global uint *buffer, uint slab, uint items, uint seed) {
    if (get_global_id(0) >= items)
        return;
    size_t first = first_word(slab);
    for (uint i = 0; i < ITEM_WORDS; i++)
        buffer[first + i] = expected(first + i, seed);
}

kernel void check_slab(global const uint *buffer, uint slab, uint items, uint seed,
                       global uint *mismatch) {
    if (get_global_id(0) >= items)
        return;
    size_t first = first_word(slab);
    uint wrong_bits = 0;
    for (uint i = 0; i < ITEM_WORDS; i++)
        wrong_bits |= buffer[first + i] ^ expected(first + i, seed);
    if (wrong_bits)
        *mismatch = 1;
}
