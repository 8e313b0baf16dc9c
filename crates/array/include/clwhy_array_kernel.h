/* Random access to a whole clwhy array from a kernel. OpenCL C 1.2.
 *
 *     kernel void gather(CLWHY_ARRAY(const float, table), global const ulong *at, global float *out) {
 *         size_t i = get_global_id(0);
 *         out[i] = CLWHY_AT(float, table, at[i]);
 *     }
 *
 * CLWHY_ARRAY(type, name)      declares an array among the parameters of a kernel or a function
 * CLWHY_AT(type, name, index)  is an element, to read, assign or take the address of
 * CLWHY_LEN(name)              is the number of elements, as a ulong
 * CLWHY_PASS(name)             passes an array on to a function
 *
 * The index is evaluated once and is not checked. Neighbouring elements may lie in different
 * buffers, so do no arithmetic on an element's address.
 *
 * An array may have up to CLWHY_PIECES pieces, which is rounded up to a power of two. Each costs a
 * parameter and a selection, so -DCLWHY_PIECES=N with the real number gives the fastest code.
 */
#ifndef CLWHY_ARRAY_KERNEL_H
#define CLWHY_ARRAY_KERNEL_H

#ifndef CLWHY_PIECES
#define CLWHY_PIECES 8
#endif

#define CLWHY_ARRAY(type, name) \
    ulong name##_clwhy_len, uint name##_clwhy_shift, CLWHY_EACH(CLWHY_DECLARE, type, name##_piece_)
#define CLWHY_PASS(name) name##_clwhy_len, name##_clwhy_shift, CLWHY_EACH(CLWHY_NAME, void, name##_piece_)
#define CLWHY_LEN(name) (name##_clwhy_len + 0)

/* The branch that is never taken keeps the array's `const`, and rejects a wrong type. */
#define CLWHY_AT(type, name, index)                                                   \
    (*(0 ? CLWHY_FIRST(name##_piece_)                                                 \
         : (global type *)clwhy_locate((index), sizeof(type), name##_clwhy_shift,     \
                                       CLWHY_EACH(CLWHY_BYTES, char, name##_piece_))))

/* The rest is private. A piece's parameter ends in its number, in binary. */

#define CLWHY_DECLARE(type, piece) global type *piece
#define CLWHY_NAME(type, piece) piece
#define CLWHY_BYTES(type, piece) (global type *)piece

#define CLWHY_EACH_1(f, t, p) f(t, p)
#define CLWHY_PICK_1(p) p
#define CLWHY_EACH_2(f, t, p) CLWHY_EACH_1(f, t, p##0), CLWHY_EACH_1(f, t, p##1)
#define CLWHY_PICK_2(p) (number & 1 ? CLWHY_PICK_1(p##1) : CLWHY_PICK_1(p##0))
#define CLWHY_EACH_4(f, t, p) CLWHY_EACH_2(f, t, p##0), CLWHY_EACH_2(f, t, p##1)
#define CLWHY_PICK_4(p) (number & 2 ? CLWHY_PICK_2(p##1) : CLWHY_PICK_2(p##0))
#define CLWHY_EACH_8(f, t, p) CLWHY_EACH_4(f, t, p##0), CLWHY_EACH_4(f, t, p##1)
#define CLWHY_PICK_8(p) (number & 4 ? CLWHY_PICK_4(p##1) : CLWHY_PICK_4(p##0))
#define CLWHY_EACH_16(f, t, p) CLWHY_EACH_8(f, t, p##0), CLWHY_EACH_8(f, t, p##1)
#define CLWHY_PICK_16(p) (number & 8 ? CLWHY_PICK_8(p##1) : CLWHY_PICK_8(p##0))
#define CLWHY_EACH_32(f, t, p) CLWHY_EACH_16(f, t, p##0), CLWHY_EACH_16(f, t, p##1)
#define CLWHY_PICK_32(p) (number & 16 ? CLWHY_PICK_16(p##1) : CLWHY_PICK_16(p##0))
#define CLWHY_EACH_64(f, t, p) CLWHY_EACH_32(f, t, p##0), CLWHY_EACH_32(f, t, p##1)
#define CLWHY_PICK_64(p) (number & 32 ? CLWHY_PICK_32(p##1) : CLWHY_PICK_32(p##0))
#define CLWHY_EACH_128(f, t, p) CLWHY_EACH_64(f, t, p##0), CLWHY_EACH_64(f, t, p##1)
#define CLWHY_PICK_128(p) (number & 64 ? CLWHY_PICK_64(p##1) : CLWHY_PICK_64(p##0))
#define CLWHY_EACH_256(f, t, p) CLWHY_EACH_128(f, t, p##0), CLWHY_EACH_128(f, t, p##1)
#define CLWHY_PICK_256(p) (number & 128 ? CLWHY_PICK_128(p##1) : CLWHY_PICK_128(p##0))

#if CLWHY_PIECES <= 1
#define CLWHY_SIZED(macro) macro##_1
#define CLWHY_FIRST(p) p
#elif CLWHY_PIECES <= 2
#define CLWHY_SIZED(macro) macro##_2
#define CLWHY_FIRST(p) p##0
#elif CLWHY_PIECES <= 4
#define CLWHY_SIZED(macro) macro##_4
#define CLWHY_FIRST(p) p##00
#elif CLWHY_PIECES <= 8
#define CLWHY_SIZED(macro) macro##_8
#define CLWHY_FIRST(p) p##000
#elif CLWHY_PIECES <= 16
#define CLWHY_SIZED(macro) macro##_16
#define CLWHY_FIRST(p) p##0000
#elif CLWHY_PIECES <= 32
#define CLWHY_SIZED(macro) macro##_32
#define CLWHY_FIRST(p) p##00000
#elif CLWHY_PIECES <= 64
#define CLWHY_SIZED(macro) macro##_64
#define CLWHY_FIRST(p) p##000000
#elif CLWHY_PIECES <= 128
#define CLWHY_SIZED(macro) macro##_128
#define CLWHY_FIRST(p) p##0000000
#elif CLWHY_PIECES <= 256
#define CLWHY_SIZED(macro) macro##_256
#define CLWHY_FIRST(p) p##00000000
#else
#error "CLWHY_PIECES is at most 256"
#endif

#define CLWHY_EACH(f, t, p) CLWHY_SIZED(CLWHY_EACH)(f, t, p)

/* Pieces hold 2^shift elements. A tree of selections stays in registers, where a table of pointers
 * would go to a GPU's slow private memory. */
static inline global char *clwhy_locate(ulong index, size_t size, uint shift, CLWHY_EACH(CLWHY_DECLARE, char, piece_)) {
#if CLWHY_PIECES <= 1
    return piece_ + index * size;
#else
    uint number = (uint)(index >> shift);
    return CLWHY_SIZED(CLWHY_PICK)(piece_) + (index & ((1UL << shift) - 1)) * size;
#endif
}

#endif
