#define LEAVES 128

/* The weights are the discounted probabilities of a move. The sign is 1 for a call and -1 for a put. */
typedef struct {
    float spot, strike, sign, up, up_weight, down_weight;
} Contract;

float raised(float base, int exponent) {
    float result = 1.0f;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1) result *= base;
    return result;
}

/* A group rolls one binomial tree back from expiry. */
__kernel void american(__global const Contract *book, __global float *prices, __global float *deltas) {
    __local float worth[2][LEAVES];
    const int node = get_local_id(0), id = get_group_id(0);
    const Contract c = book[id];
    float stock = c.spot * raised(c.up, node) / raised(c.up, LEAVES - 1 - node);
    int from = 0;

    worth[0][node] = fmax(c.sign * (stock - c.strike), 0.0f);
    for (int alive = LEAVES - 1; alive > 0; alive--, from ^= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (node < alive) {
            float held = c.up_weight * worth[from][node + 1] + c.down_weight * worth[from][node];
            stock *= c.up;
            worth[from ^ 1][node] = fmax(held, c.sign * (stock - c.strike));
        }
    }
    if (node == 0) {
        prices[id] = worth[from][0];
        deltas[id] = (worth[from ^ 1][1] - worth[from ^ 1][0]) / (c.spot * (c.up - 1.0f / c.up));
    }
}
