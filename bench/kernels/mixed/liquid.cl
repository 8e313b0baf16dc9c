#define SPECIES 3

/* Atoms are sorted by cell, a cell is one cutoff wide, and `w` is the species. A pair has its sigma squared and its epsilon. */
__kernel void lennard_jones(__global const float4 *restrict atoms, __global const int *restrict cell_start,
                            __constant float2 *pairs, __global float4 *restrict forces, int cells, int count) {
    const int i = get_global_id(0);
    if (i >= count) return;
    const float4 me = atoms[i];
    const int cx = (int)me.x, cy = (int)me.y, cz = (int)me.z, row = (int)me.w * SPECIES;
    float fx = 0.0f, fy = 0.0f, fz = 0.0f, energy = 0.0f;

    for (int z = cz - 1; z <= cz + 1; z++)
        for (int y = cy - 1; y <= cy + 1; y++)
            for (int x = cx - 1; x <= cx + 1; x++) {
                int wx = (x + cells) % cells, wy = (y + cells) % cells, wz = (z + cells) % cells;
                int cell = (wz * cells + wy) * cells + wx;
                for (int j = cell_start[cell]; j < cell_start[cell + 1]; j++) {
                    float4 other = atoms[j];
                    float dx = me.x - other.x - (x - wx), dy = me.y - other.y - (y - wy), dz = me.z - other.z - (z - wz);
                    float r2 = dx * dx + dy * dy + dz * dz;
                    if (r2 >= 1.0f || j == i) continue;
                    float2 p = pairs[row + (int)other.w];
                    float inverse = 1.0f / r2, s2 = p.x * inverse, s6 = s2 * s2 * s2;
                    float f = 24.0f * p.y * s6 * (2.0f * s6 - 1.0f) * inverse;
                    fx += f * dx, fy += f * dy, fz += f * dz;
                    energy += 2.0f * p.y * s6 * (s6 - 1.0f);
                }
            }
    forces[i] = (float4)(fx, fy, fz, energy);
}
