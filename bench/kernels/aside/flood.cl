#define GROUP 256
#define GRAVITY 9.81f
#define DRY 1e-4f
#define COURANT 0.22f

/* The shallow water equations' unknowns: a depth and two discharges. */
typedef struct {
    float h, hu, hv;
} Water;

float velocity(float discharge, float depth) { return depth > DRY ? discharge / depth : 0.0f; }

float group_max(__local float *part, float mine) {
    const int id = get_local_id(0);
    part[id] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (id < stride) part[id] = fmax(part[id], part[id + stride]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return part[0];
}

__kernel void wave_speeds(__global const Water *cells, __global float *speeds, int count) {
    __local float part[GROUP];
    float fastest = 0.0f;
    for (int i = get_global_id(0); i < count; i += get_global_size(0)) {
        Water w = cells[i];
        fastest = fmax(fastest, velocity(fmax(fabs(w.hu), fabs(w.hv)), w.h) + sqrt(GRAVITY * w.h));
    }
    fastest = group_max(part, fastest);
    if (get_local_id(0) == 0) speeds[get_group_id(0)] = fastest;
}

/* The time step stays on the device, so that the host need not wait for it. */
__kernel void choose_step(__global const float *speeds, int count, float spacing, __global float *dt, __global float *elapsed) {
    __local float part[GROUP];
    float fastest = 0.1f;
    for (int i = get_local_id(0); i < count; i += GROUP) fastest = fmax(fastest, speeds[i]);
    fastest = group_max(part, fastest);
    if (get_local_id(0) == 0) {
        *dt = COURANT * spacing / fastest;
        *elapsed += *dt;
    }
}

/* Rusanov's flux through a face whose normal is (nx, ny). */
Water flux(Water a, Water b, float nx, float ny) {
    float ua = velocity(a.hu * nx + a.hv * ny, a.h), ub = velocity(b.hu * nx + b.hv * ny, b.h);
    float speed = fmax(fabs(ua) + sqrt(GRAVITY * a.h), fabs(ub) + sqrt(GRAVITY * b.h));
    float pressure = 0.5f * GRAVITY * (a.h * a.h + b.h * b.h);
    Water f;
    f.h = 0.5f * (a.h * ua + b.h * ub - speed * (b.h - a.h));
    f.hu = 0.5f * (a.hu * ua + b.hu * ub + pressure * nx - speed * (b.hu - a.hu));
    f.hv = 0.5f * (a.hv * ua + b.hv * ub + pressure * ny - speed * (b.hv - a.hv));
    return f;
}

__constant int FACES[4][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};

__kernel void advance(__global const Water *before, __global Water *after, __global const uchar *is_wall, __global const float *dt,
                      float spacing, int columns, int rows) {
    const int x = get_global_id(0), y = get_global_id(1), at = y * columns + x;
    if (x >= columns || y >= rows || is_wall[at]) return;
    const Water here = before[at];
    const float ratio = *dt / spacing;
    Water next = here;
    for (int face = 0; face < 4; face++) {
        int dx = FACES[face][0], dy = FACES[face][1], beside = at + dy * columns + dx;
        Water there = here;
        if (x + dx >= 0 && x + dx < columns && y + dy >= 0 && y + dy < rows && !is_wall[beside]) there = before[beside];
        else if (dx) there.hu = -here.hu;
        else there.hv = -here.hv;
        Water f = flux(here, there, dx, dy);
        next.h -= ratio * f.h, next.hu -= ratio * f.hu, next.hv -= ratio * f.hv;
    }
    if (next.h <= DRY) next.h = fmax(next.h, 0.0f), next.hu = next.hv = 0.0f;
    after[at] = next;
}
