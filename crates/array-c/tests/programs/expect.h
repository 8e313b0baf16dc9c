/* Assertions on the library's answers. */
#include "support.h"
#include <assert.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

static clwhy_error error;

#define EXPECT(call, expected, words)                                                           \
    do {                                                                                        \
        clwhy_status status_ = (call);                                                          \
        if (status_ != (expected) || error.status != status_ || !strstr(error.message, words))  \
            fail("line %d: status %d: %s", __LINE__, status_, error.message);                   \
    } while (0)
#define OK(call) EXPECT(call, CLWHY_OK, "")
#define BUG(call, words) EXPECT(call, CLWHY_BUG, words)

static inline opened open_first(void) {
    cl_device_id id;
    cl_uint gpus;
    find_devices(&id, 1, &gpus);
    return open_device(id);
}

static inline cl_kernel build_sum3(opened on) {
    return build(on,
                 "kernel void sum3(global const int *in, global int *out, int n) {\n"
                 "    int i = get_global_id(0);\n"
                 "    if (i < n)\n"
                 "        out[i] = (i > 0 ? in[i - 1] : 0) + in[i] + (i + 1 < n ? in[i + 1] : 0);\n"
                 "}",
                 "sum3", "");
}

/* Whether these are the results of sum3 for ones. */
static inline int are_sums(const int *sums, size_t len) {
    for (size_t i = 0; i < len; i++)
        if (sums[i] != 1 + (i > 0) + (i + 1 < len))
            return 0;
    return 1;
}
