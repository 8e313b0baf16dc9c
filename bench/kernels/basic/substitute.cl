kernel void substitute(global const uint *blocks, constant uint *table, global uint *out, int rounds) {
    uint state[4], next[4];
    global const uint *mine = blocks + 4 * get_global_id(0);
    for (int i = 0; i < 4; i++) state[i] = mine[i];
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < 4; i++)
            next[i] = table[state[i] & 15] ^ table[16 + (state[(i + 1) % 4] >> 28)] ^ state[(i + 2) & 3] * 9;
        for (int i = 0; i < 4; i++) state[i] = next[i];
    }
    for (int i = 0; i < 4; i++) out[4 * get_global_id(0) + i] = state[i];
}
