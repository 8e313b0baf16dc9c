typedef struct {
    float x, y, z, mass;
} Body;

kernel void pull(global const Body *bodies, global Body *forces, int count) {
    local Body tile[256];
    int me = get_local_id(0), size = get_local_size(0);
    Body mine = bodies[get_global_id(0)], force = {0, 0, 0, 0};
    for (int first = 0; first < count; first += size) {
        tile[me] = bodies[first + me];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < size; j++) {
            float x = tile[j].x - mine.x, y = tile[j].y - mine.y, z = tile[j].z - mine.z;
            float near = rsqrt(x * x + y * y + z * z + 0.01f), strength = tile[j].mass * near * near * near;
            force.x += x * strength, force.y += y * strength, force.z += z * strength;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    forces[get_global_id(0)] = force;
}
