/* Sets `differs` if the two are not the same. Each group takes one stretch, whatever the size. */
kernel void clwhy_compare(global const uchar *own, global const uchar *copy, ulong bytes,
                          global uint *differs) {
    ulong vectors = ((size_t)own | (size_t)copy) % 16 ? 0 : bytes / 16;
    ulong stretch = vectors / get_num_groups(0) + 1, first = get_group_id(0) * stretch;
    uint4 bits = 0;
    for (ulong at = first + get_local_id(0); at < min(first + stretch, vectors); at += get_local_size(0))
        bits |= ((global const uint4 *)own)[at] ^ ((global const uint4 *)copy)[at];
    for (ulong at = 16 * vectors + get_global_id(0); at < bytes; at += get_global_size(0))
        bits.x |= own[at] ^ copy[at];
    if (bits.x | bits.y | bits.z | bits.w) *differs = 1;
}
