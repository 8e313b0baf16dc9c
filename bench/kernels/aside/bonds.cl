#define PILLARS 10
#define GROUP 64

typedef struct {
    float notional, coupon, maturity, spread;
    short frequency, curve;
} Bond;

typedef struct {
    float price, yield, duration, convexity;
} Quote;

constant float TENORS[PILLARS] = {0.25f, 0.5f, 1.0f, 2.0f, 3.0f, 5.0f, 7.0f, 10.0f, 20.0f, 30.0f};

/* Payments are numbered backwards from maturity, where the principal is repaid. */
float payment_time(const Bond *bond, int n) { return bond->maturity - (float)n / bond->frequency; }
float payment(const Bond *bond, int n) { return bond->coupon / bond->frequency + (n == 0 ? 1.0f : 0.0f); }

kernel void value_bonds(global const Bond *bonds, constant float *zero_rates, global Quote *quotes, global float *key_rates,
                        int count) {
    const int id = get_global_id(0);
    if (id >= count) return;
    const Bond bond = bonds[id];
    const int payments = (int)ceil(bond.maturity * bond.frequency), curve = bond.curve * PILLARS;
    float sensitivity[PILLARS] = {0.0f}, price = 0.0f;

    for (int n = payments - 1, pillar = 0; n >= 0; n--) {
        float t = payment_time(&bond, n);
        while (pillar < PILLARS - 2 && t > TENORS[pillar + 1]) pillar++;
        float share = clamp((t - TENORS[pillar]) / (TENORS[pillar + 1] - TENORS[pillar]), 0.0f, 1.0f);
        float rate = (1.0f - share) * zero_rates[curve + pillar] + share * zero_rates[curve + pillar + 1];
        float present = payment(&bond, n) * exp(-(rate + bond.spread) * t);
        price += present;
        sensitivity[pillar] += (1.0f - share) * t * present;
        sensitivity[pillar + 1] += share * t * present;
    }
    for (int p = 0; p < PILLARS; p++) key_rates[p * count + id] = 1e-4f * bond.notional * sensitivity[p];

    /* The price is convex in the yield, so Newton's method needs no bracket. */
    Quote quote = {price, bond.coupon, 0.0f, 0.0f};
    for (int attempt = 0; attempt < 20; attempt++) {
        float worth = 0.0f, slope = 0.0f, bend = 0.0f;
        for (int n = 0; n < payments; n++) {
            float t = payment_time(&bond, n), present = payment(&bond, n) * exp(-quote.yield * t);
            worth += present, slope += t * present, bend += t * t * present;
        }
        quote.duration = slope / worth, quote.convexity = bend / worth;
        if (fabs(worth - price) < 1e-5f) break;
        quote.yield += (worth - price) / slope;
    }
    quotes[id] = quote;
}

/* A group totals one pillar over the holdings of one fund. */
kernel void fund_exposure(global const float *key_rates, global const int *fund_starts, global const int *holdings,
                          global const float *lots, global float *exposure, int count) {
    local float partial[GROUP];
    const int lane = get_local_id(0), fund = get_group_id(0), pillar = get_group_id(1);
    float sum = 0.0f;
    for (int h = fund_starts[fund] + lane; h < fund_starts[fund + 1]; h += GROUP) sum += lots[h] * key_rates[pillar * count + holdings[h]];
    partial[lane] = sum;
    for (int active = GROUP / 2; active; active >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < active) partial[lane] += partial[lane + active];
    }
    if (lane == 0) exposure[fund * PILLARS + pillar] = partial[0];
}
