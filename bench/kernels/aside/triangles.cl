kernel void clear_counts(global uint *counts, int vertices) {
    int v = get_global_id(0);
    if (v < vertices) counts[v] = 0;
}

/* An edge is stored only at its lower end, and the lists are sorted, so one merge finds each triangle once. */
kernel void intersect(global const int *restrict offsets, global const int *restrict sources, global const int *restrict targets,
                      global uint *counts, int edges) {
    int edge = get_global_id(0);
    if (edge >= edges) return;
    int u = sources[edge], v = targets[edge];
    int i = edge + 1, i_end = offsets[u + 1], j = offsets[v], j_end = offsets[v + 1];
    uint found = 0;
    while (i < i_end && j < j_end) {
        int a = targets[i], b = targets[j];
        if (a == b) {
            atomic_inc(&counts[a]);
            found++;
        }
        i += a <= b;
        j += b <= a;
    }
    if (found) {
        atomic_add(&counts[u], found);
        atomic_add(&counts[v], found);
    }
}

kernel void clustering(global const uint *counts, global const int *degrees, global float *coefficients, int vertices) {
    int v = get_global_id(0);
    if (v >= vertices) return;
    int degree = degrees[v];
    coefficients[v] = degree < 2 ? 0.0f : 2.0f * counts[v] / (degree * (degree - 1));
}
