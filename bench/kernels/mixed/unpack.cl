#define MIN_MATCH 3

/* An item decodes one page. A token has a count of literals and a match's length, and the literals and the match's
   distance follow it. The last token of a page has no match. */
__kernel void decompress(__global const uchar *packed, __global const uint *offsets, __global uchar *pages, uint page_size,
                         __global int *lengths, uint count) {
    const uint page = get_global_id(0);
    if (page >= count) return;
    __global const uchar *ip = packed + offsets[page], *const in_end = packed + offsets[page + 1];
    __global uchar *const start = pages + page * page_size, *const out_end = start + page_size, *op = start;

    while (ip < in_end) {
        int token = *ip++, literals = token >> 4, length = (token & 15) + MIN_MATCH;
        if (literals > in_end - ip || literals > out_end - op) break;
        while (literals--) *op++ = *ip++;
        if (in_end - ip < 2) break;

        int back = ip[0] | ip[1] << 8;
        ip += 2;
        if (back == 0 || back > op - start || length > out_end - op) break;
        __global const uchar *match = op - back;
        do *op++ = *match++;
        while (--length);
    }
    lengths[page] = ip == in_end ? (int)(op - start) : -1;
}
