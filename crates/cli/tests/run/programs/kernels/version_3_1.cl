// What OpenCL C 3.1 has made part of the language.
#if __OPENCL_C_VERSION__ != 310 || __OPENCL_C_VERSION__ != CL_VERSION_3_1
#error "this is another version"
#endif

int last(const int *values, int wrong) {
    return values[63 + WRONG]; // => out-of-bounds | `data` | index 64
}

kernel __attribute__((reqd_work_group_size(8, 1, 1))) void promoted(global int *data, int wrong) {
    int own = get_global_id(0), value = last(data, wrong) + __OPENCL_C_VERSION__;
    uchar4 bytes = as_uchar4(data[own]);
    value += dot(bytes, bytes) + dot_acc_sat(bytes, bytes, 1u) + dot_4x8packed_uu_uint(own, 0x0101u);
    value += bit_reverse((uchar)own) + bitfield_insert(own, 1, 8u, 2u) + bitfield_extract_unsigned(own, 1u, 2u);
    value += sub_group_shuffle(own, 0) + sub_group_shuffle_xor(own, 1) + sub_group_broadcast(bytes, 0).x;
    value += 0 * sub_group_shuffle_up(own, 0) + sub_group_clustered_rotate(own, 1, 2);
    value += sub_group_rotate(data[own + 49 * WRONG], 0); // => out-of-bounds | reads
    data[own] = value + work_group_reduce_add(1);
}
