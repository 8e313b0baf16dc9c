// It names no language, and is right only as OpenCL C 3.0 with generic pointers.
struct Cursor { int *at; };
const int LAST = 63;

int read(const int *values, int wrong) {
    return values[3 + 64 * WRONG]; // => out-of-bounds | `data`
}

kernel void generic_pointers(global int *data, int wrong) {
    int own[4] = {1, 2, 3, 4};
    struct Cursor cursor = {own};
    data[0] = read(data, wrong) + read(own, 0) + *cursor.at;
#if __OPENCL_C_VERSION__ >= 200
    data[LAST + WRONG] = 1; // => out-of-bounds | index 64
#else
    data[1000] = 1;
#endif
}
