#define CLASSES 4

/* A leaf has a feature of -1, and its score in place of the threshold. */
typedef struct {
    int feature;
    float threshold;
    int left, right;
} Split;

float walk(__global const Split *tree, __global const float *sample) {
    __global const Split *node = tree;
    while (node->feature >= 0) node = tree + (sample[node->feature] < node->threshold ? node->left : node->right);
    return node->threshold;
}

__kernel void classify(__global const Split *nodes, __global const int *roots, int trees, __global const float *samples,
                       int features, __global float *margins, __global int *labels, int count) {
    const int row = get_global_id(0);
    if (row >= count) return;
    float votes[CLASSES] = {0.0f};
    for (int t = 0; t < trees; t++) votes[t % CLASSES] += walk(nodes + roots[t], samples + (size_t)row * features);

    int best = 0;
    for (int c = 0; c < CLASSES; c++) {
        margins[row * CLASSES + c] = votes[c];
        if (votes[c] > votes[best]) best = c;
    }
    labels[row] = best;
}
