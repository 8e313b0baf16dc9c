#define FACTORS 6
#define BINS 512

typedef struct {
    uint s[4];
} Rng;

typedef struct {
    float exposure, threshold, noise;
    int sector;
} Loan;

uint next_bits(Rng *rng) {
    uint t = rng->s[0] ^ (rng->s[0] << 11);
    rng->s[0] = rng->s[1], rng->s[1] = rng->s[2], rng->s[2] = rng->s[3];
    return rng->s[3] ^= (rng->s[3] >> 19) ^ t ^ (t >> 8);
}

/* Close to normal: the sum of four uniform numbers. */
float next_normal(Rng *rng) {
    uint a = next_bits(rng), b = next_bits(rng);
    return ((a >> 16) + (a & 0xffff) + (b >> 16) + (b & 0xffff)) * (1.7320508f / 65536) - 3.4641016f;
}

/* Each item draws one year of a portfolio's defaults. */
__kernel void simulate(__global Rng *streams, __constant float *cholesky, __global const Loan *loans, int loan_count,
                       __global float *losses, __global uint *distribution, float bin_width) {
    const size_t scenario = get_global_id(0);
    Rng rng = streams[scenario];
    float shocks[FACTORS], economy[FACTORS], loss = 0.0f;

    for (int i = 0; i < FACTORS; i++) {
        shocks[i] = next_normal(&rng);
        economy[i] = 0.0f;
        for (int j = 0; j <= i; j++) economy[i] += cholesky[i * FACTORS + j] * shocks[j];
    }
    for (int k = 0; k < loan_count; k++) {
        float assets = economy[loans[k].sector] + loans[k].noise * next_normal(&rng);
        if (assets < loans[k].threshold) loss += loans[k].exposure * clamp(0.55f + 0.2f * next_normal(&rng), 0.0f, 1.0f);
    }
    streams[scenario] = rng;
    losses[scenario] = loss;
    if (loss > 8 * bin_width) atomic_inc(distribution + min((int)(loss / bin_width), BINS - 1));
}
