#define UNREACHED 0x3fffffff

typedef struct {
    int first, degree;
} Vertex;

typedef struct {
    int target, weight;
} Edge;

__kernel void seed(__global int *cost, __global int *tentative, __global uchar *active, int spacing, int n) {
    int v = get_global_id(0);
    if (v >= n) return;
    active[v] = v % spacing == 0;
    cost[v] = tentative[v] = v % spacing == 0 ? 0 : UNREACHED;
}

__kernel void expand(__global const Vertex *vertices, __global const Edge *edges, __global const uchar *active,
                     __global const int *cost, __global int *tentative, int n) {
    int v = get_global_id(0);
    if (v < n && active[v]) {
        for (int e = vertices[v].first; e < vertices[v].first + vertices[v].degree; e++) {
            int u = edges[e].target, through = cost[v] + edges[e].weight;
            if (through < cost[u]) atomic_min(&tentative[u], through);
        }
    }
}

__kernel void settle(__global int *cost, __global const int *tentative, __global uchar *active, int n) {
    int v = get_global_id(0);
    if (v >= n) return;
    active[v] = tentative[v] < cost[v];
    if (active[v]) cost[v] = tentative[v];
}
