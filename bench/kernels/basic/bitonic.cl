kernel void exchange(global uint *keys, uint distance, uint run) {
    uint i = get_global_id(0), low = i & (distance - 1), left = ((i - low) << 1) + low, right = left ^ distance;
    uint a = keys[left], b = keys[right];
    if ((a > b) == !(left & run)) keys[left] = b, keys[right] = a;
}
