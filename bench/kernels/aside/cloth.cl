typedef struct {
    int a, b;
    float rest, stiffness;
} Link;

/* A position's `w` is its inverse mass, which is 0 where the cloth is pinned. */
kernel void integrate(global float4 *positions, global float4 *previous, float dt, float damping, float wind, int count) {
    int i = get_global_id(0);
    if (i >= count) return;
    float4 p = positions[i], old = previous[i];
    previous[i] = p;
    if (p.w == 0.0f) return;
    positions[i] = (float4)(p.x + (p.x - old.x) * damping + wind * dt * dt, p.y + (p.y - old.y) * damping - 9.81f * dt * dt,
                            p.z + (p.z - old.z) * damping, p.w);
}

void push(float4 *p, float dx, float dy, float dz, float amount) {
    p->x += dx * amount;
    p->y += dy * amount;
    p->z += dz * amount;
}

/* The links of one launch share no particle, and so need no atomics. */
kernel void relax(global float4 *positions, global const Link *links, int first, int count) {
    int i = get_global_id(0);
    if (i >= count) return;
    Link link = links[first + i];
    float4 a = positions[link.a], b = positions[link.b];
    float dx = b.x - a.x, dy = b.y - a.y, dz = b.z - a.z;
    float span = sqrt(dx * dx + dy * dy + dz * dz), mobility = a.w + b.w;
    if (span < 1e-6f || mobility == 0.0f) return;
    float correction = link.stiffness * (span - link.rest) / (span * mobility);
    push(&a, dx, dy, dz, correction * a.w);
    push(&b, dx, dy, dz, -correction * b.w);
    positions[link.a] = a;
    positions[link.b] = b;
}

/* A sphere's `w` is its radius. */
kernel void collide(global float4 *positions, constant float4 *spheres, int sphere_count, float ground, int count) {
    int i = get_global_id(0);
    if (i >= count) return;
    float4 p = positions[i];
    if (p.w == 0.0f) return;
    for (int s = 0; s < sphere_count; s++) {
        float dx = p.x - spheres[s].x, dy = p.y - spheres[s].y, dz = p.z - spheres[s].z;
        float squared = dx * dx + dy * dy + dz * dz, radius = spheres[s].w;
        if (squared < radius * radius && squared > 1e-12f) push(&p, dx, dy, dz, radius * rsqrt(squared) - 1.0f);
    }
    p.y = fmax(p.y, ground);
    positions[i] = p;
}
