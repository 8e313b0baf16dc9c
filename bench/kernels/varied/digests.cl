typedef struct {
    uchar text[28];
    uint length;
} Word;

typedef struct {
    uint h[5], block[16], length;
} Sha1;

void sha1_init(Sha1 *ctx) {
    ctx->h[0] = 0x67452301, ctx->h[1] = 0xefcdab89, ctx->h[2] = 0x98badcfe, ctx->h[3] = 0x10325476, ctx->h[4] = 0xc3d2e1f0;
    for (int i = 0; i < 16; i++) ctx->block[i] = 0;
    ctx->length = 0;
}

/* A salt and a word always fit in one block. */
void sha1_put(Sha1 *ctx, uint byte) {
    ctx->block[ctx->length >> 2] |= byte << (24 - 8 * (ctx->length & 3));
    ctx->length++;
}

void sha1_transform(uint *h, uint *w) {
    uint a = h[0], b = h[1], c = h[2], d = h[3], e = h[4];
#pragma unroll
    for (int t = 0; t < 80; t++) {
        if (t >= 16) w[t & 15] = rotate(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1u);
        uint f = t < 20   ? (d ^ (b & (c ^ d))) + 0x5a827999u
                 : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1u
                 : t < 60 ? ((b & c) | (d & (b | c))) + 0x8f1bbcdcu
                          : (b ^ c ^ d) + 0xca62c1d6u;
        uint next = rotate(a, 5u) + f + e + w[t & 15];
        e = d, d = c, c = rotate(b, 30u), b = a, a = next;
    }
    h[0] += a, h[1] += b, h[2] += c, h[3] += d, h[4] += e;
}

void sha1_final(Sha1 *ctx) {
    ctx->block[15] = ctx->length * 8;
    sha1_put(ctx, 0x80);
    sha1_transform(ctx->h, ctx->block);
}

__kernel void match(__global const Word *words, __constant uchar *salt, uint salt_length, __global const uint *bitmap,
                    uint mask, __global uint *hits, uint count) {
    const uint gid = get_global_id(0);
    if (gid >= count) return;
    Sha1 ctx;
    sha1_init(&ctx);
    for (uint i = 0; i < salt_length; i++) sha1_put(&ctx, salt[i]);
    for (uint i = 0; i < words[gid].length; i++) sha1_put(&ctx, words[gid].text[i]);
    sha1_final(&ctx);
    for (int i = 0; i < 5; i++)
        if (!(bitmap[(ctx.h[i] >> 5) & mask] >> (ctx.h[i] & 31) & 1)) return;
    atomic_inc(&hits[ctx.h[0] & 1023]);
}
