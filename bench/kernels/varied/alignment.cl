#define LENGTH 64
#define LETTERS 24

int max3(int a, int b, int c) { return max(a, max(b, c)); }

/* A group scores one pair, by anti-diagonals. */
__kernel void score_pairs(__global const uchar *queries, __global const uchar *subjects, __global const int *substitution,
                          __global int *scores, int gap) {
    __local short H[LENGTH + 1][LENGTH + 2];
    __local uchar subject[LENGTH];
    __local int best;
    int tx = get_local_id(0), pair = get_group_id(0), mine = 0;
    __global const int *profile = substitution + queries[pair * LENGTH + tx] * LETTERS;

    subject[tx] = subjects[pair * LENGTH + tx];
    H[tx + 1][0] = 0;
    H[0][tx + 1] = 0;
    if (tx == 0) H[0][0] = 0, best = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int diagonal = 0; diagonal < 2 * LENGTH - 1; diagonal++) {
        int i = tx + 1, j = diagonal - tx + 1;
        if (j >= 1 && j <= LENGTH) {
            int score = max(0, max3(H[i - 1][j - 1] + profile[subject[j - 1]], H[i - 1][j] - gap, H[i][j - 1] - gap));
            H[i][j] = score;
            mine = max(mine, score);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    atomic_max(&best, mine);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (tx == 0) scores[pair] = best;
}
