typedef struct {
    float position[3], charge;
} Atom;

float energy(global const Atom *one, global const Atom *other) {
    float squared = 0.1f;
    for (int axis = 0; axis < 3; axis++) {
        float apart = one->position[axis] - other->position[axis];
        squared += apart * apart;
    }
    return one->charge * other->charge * rsqrt(squared);
}

kernel void energies(global const Atom *atoms, global const int *lists, global const int *lengths,
                     global float *out, int count) {
    int me = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < lengths[me]; k++) sum += energy(&atoms[me], atoms + lists[k * count + me]);
    out[me] = sum;
}
