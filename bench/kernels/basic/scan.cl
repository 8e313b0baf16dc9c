#define SIZE 512

kernel void scan(global const int *values, global int *sums) {
    local int tree[SIZE];
    int me = get_local_id(0), first = get_group_id(0) * SIZE, stride = 1;
    tree[2 * me] = values[first + 2 * me];
    tree[2 * me + 1] = values[first + 2 * me + 1];
    for (int active = SIZE / 2; active > 0; active >>= 1, stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < active) tree[stride * (2 * me + 2) - 1] += tree[stride * (2 * me + 1) - 1];
    }
    if (me == 0) tree[SIZE - 1] = 0;
    for (int active = 1; active < SIZE; active *= 2) {
        stride >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < active) {
            int left = stride * (2 * me + 1) - 1, right = left + stride, kept = tree[left];
            tree[left] = tree[right];
            tree[right] += kept;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[first + 2 * me] = tree[2 * me];
    sums[first + 2 * me + 1] = tree[2 * me + 1];
}
