/* The vendors' constants and structs, for `vendor.c` and the programs that run on it. */
enum { NV12 = 0x410E, YUYV = 0x4076, RAW10 = 0x10E3, WEIGHT_IMAGE = 0x4110, QCOM_NV12 = 0x4133, QCOM_NV12_Y, QCOM_NV12_UV };

#define FORCE_HOST_MEMORY (1ul << 20)
#define UNRESTRICTED (1ul << 25)
#define EXT_HOST_PTR (1ul << 29)
#define THREAD_LOCAL (1ul << 31)

typedef struct { cl_uint type, cache_policy; int file; void *memory; } Ion;
