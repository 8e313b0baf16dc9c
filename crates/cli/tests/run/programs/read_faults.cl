/* For `clwhy kernel`. A comment has the finding of its line. */
#define SIDE 4
kernel void indices(global float *out) {
    float row[SIDE] = {0}, grid[SIDE][2] = {{0}};
    row[SIDE] = 1; // => constant-index | index 4
    for (int k = 0; k <= SIDE; k++) row[k] += out[k]; // => constant-index | index 4 when k is 4 | 4 elements
    for (int k = 1; k >= 0; k--) grid[0][k - 1] = 1; // => constant-index | index -1 when k is 0
    for (int k = 0; k <= SIDE; k++) if (k < SIDE) out[k] = row[k];
    for (int k = 0; k < 9; k++) { if (k == SIDE) break; out[k] = row[k] + grid[k][1]; }
}
kernel void unset(global float *out, int n) {
    float sum, best, parts[2], filled[2];
    for (int k = 0; k < n; k++) sum += out[k]; // => unset-variable | 'sum'
    if (n > 2) best = 1; // => unset-variable | 'best'
    parts[n & 1] += best; // => unset-variable | nothing gives `parts` a value
    vstore2((float2)1, 0, filled);
    *out = sum + parts[0] + filled[1];
}
void gather(void) { barrier(CLK_LOCAL_MEM_FENCE); }
kernel void barriers(global int *out, int n) {
    int i = get_global_id(0), own = n, *pointer = &own;
    if (i < n) out[i] = 0;
    if (get_group_id(0) < *pointer) barrier(CLK_GLOBAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step; step /= 2) { if (get_local_id(0) < step) out[i]++; gather(); }
    if (get_local_id(0) < 4) gather(); // => conditional-barrier | get_local_id(0) < 4
    if (i >= n) return;
    barrier(CLK_LOCAL_MEM_FENCE); // => conditional-barrier | i >= n
}
__attribute__((reqd_work_group_size(8, 1, 1))) kernel void rows(global int *out, int n) {
    if (get_global_id(1) >= n) return;
    barrier(CLK_LOCAL_MEM_FENCE);
}
kernel void warnings(global int *out, int n) {
    int unused;
    if (n = 3) *out = 1; // => compiler-warning | -Wparentheses
}
#define SHARED local
kernel void set_by_another(global int *out) {
    SHARED int done, leader, never;
    local int *pointer;
    if (get_local_id(0) == 0) done = 0;
    for (int round = 0; round < 2; round++) {
        if (round) out[1] = leader;
        else if (get_local_id(0) == 1) leader = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[0] = done;
    out[2] = never; // => unset-variable | nothing gives `never` a value
    out[3] = *pointer; // => unset-variable | 'pointer'
}
