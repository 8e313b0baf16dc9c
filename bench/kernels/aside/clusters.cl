#define DIMS 12
#define MAX_K 48
#define SLOTS (MAX_K * DIMS)
/* Sums are in fixed point, so that the order of the additions does not matter. */
#define UNIT 1024.0f

/* One round of k-means. The points are stored by column, and lie in the unit cube. */
__kernel void assign(__global const float *points, __global const float *centroids, __global uchar *membership, __global int *sums,
                     __global int *sizes, __global int *moved, int count, int k) {
    __local float centres[SLOTS];
    __local int group_sums[SLOTS];
    __local int group_sizes[MAX_K];
    const int id = get_local_id(0), size = get_local_size(0);
    for (int i = id; i < k * DIMS; i += size) centres[i] = centroids[i], group_sums[i] = 0;
    if (id < k) group_sizes[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    int changes = 0;
    for (int p = get_global_id(0); p < count; p += get_global_size(0)) {
        float point[DIMS];
        for (int d = 0; d < DIMS; d++) point[d] = points[d * count + p];
        int nearest = 0;
        float least = 1e30f;
        for (int c = 0; c < k; c++) {
            float squared = 0.0f;
            for (int d = 0; d < DIMS; d++) {
                float gap = point[d] - centres[c * DIMS + d];
                squared += gap * gap;
            }
            if (squared < least) least = squared, nearest = c;
        }
        changes += membership[p] != nearest;
        membership[p] = nearest;
        atomic_inc(&group_sizes[nearest]);
        for (int d = 0; d < DIMS; d++) atomic_add(&group_sums[nearest * DIMS + d], (int)(point[d] * UNIT + 0.5f));
    }
    if (changes) atomic_add(moved, changes);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = id; i < k * DIMS; i += size) atomic_add(&sums[i], group_sums[i]);
    if (id < k) atomic_add(&sizes[id], group_sizes[id]);
}

/* Also clears the totals for the next round. An empty cluster stays where it is. */
__kernel void recentre(__global float *centroids, __global int *sums, __global int *sizes, __global int *moved,
                       __global int *last_moved, int k) {
    const int c = get_global_id(0);
    if (c >= k) return;
    const int members = sizes[c];
    for (int i = c * DIMS; i < (c + 1) * DIMS; i++) {
        if (members > 0) centroids[i] = sums[i] / (UNIT * members);
        sums[i] = 0;
    }
    sizes[c] = 0;
    if (c == 0) *last_moved = *moved, *moved = 0;
}
