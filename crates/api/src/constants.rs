//! Named constants, in the families that parameters and answers draw from.

use crate::additions;
use crate::family::{Family, family};

family! {
    /// Bits of `cl_device_type`.
    DEVICE_TYPES: u64 {
        CL_DEVICE_TYPE_DEFAULT = 1 << 0,
        CL_DEVICE_TYPE_CPU = 1 << 1,
        CL_DEVICE_TYPE_GPU = 1 << 2,
        CL_DEVICE_TYPE_ACCELERATOR = 1 << 3,
        CL_DEVICE_TYPE_ALL = 0xFFFFFFFF,
        CL_DEVICE_TYPE_CUSTOM = 1 << 4,
    }
}

family! {
    /// Bits of `cl_command_queue_properties`.
    QUEUE_FLAGS: u64 {
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1 << 0,
        CL_QUEUE_PROFILING_ENABLE = 1 << 1,
        CL_QUEUE_ON_DEVICE = 1 << 2,
        CL_QUEUE_ON_DEVICE_DEFAULT = 1 << 3,
    }
}

family! {
    /// Bits of `cl_mem_flags` and `cl_svm_mem_flags`.
    MEM_FLAGS: u64 {
        CL_MEM_READ_WRITE = 1 << 0,
        CL_MEM_WRITE_ONLY = 1 << 1,
        CL_MEM_READ_ONLY = 1 << 2,
        CL_MEM_USE_HOST_PTR = 1 << 3,
        CL_MEM_ALLOC_HOST_PTR = 1 << 4,
        CL_MEM_COPY_HOST_PTR = 1 << 5,
        CL_MEM_HOST_WRITE_ONLY = 1 << 7,
        CL_MEM_HOST_READ_ONLY = 1 << 8,
        CL_MEM_HOST_NO_ACCESS = 1 << 9,
        CL_MEM_SVM_FINE_GRAIN_BUFFER = 1 << 10,
        CL_MEM_SVM_ATOMICS = 1 << 11,
        CL_MEM_KERNEL_READ_AND_WRITE = 1 << 12,
    }
}

family! {
    /// Bits of `cl_map_flags`.
    MAP_FLAGS: u64 {
        CL_MAP_READ = 1 << 0,
        CL_MAP_WRITE = 1 << 1,
        CL_MAP_WRITE_INVALIDATE_REGION = 1 << 2,
    }
}

family! {
    /// Bits of `cl_mem_migration_flags`.
    MIGRATION_FLAGS: u64 {
        CL_MIGRATE_MEM_OBJECT_HOST = 1 << 0,
        CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED = 1 << 1,
    }
}

family! {
    /// Bits of `cl_device_fp_config`.
    FP_FLAGS: u64 {
        CL_FP_DENORM = 1 << 0,
        CL_FP_INF_NAN = 1 << 1,
        CL_FP_ROUND_TO_NEAREST = 1 << 2,
        CL_FP_ROUND_TO_ZERO = 1 << 3,
        CL_FP_ROUND_TO_INF = 1 << 4,
        CL_FP_FMA = 1 << 5,
        CL_FP_SOFT_FLOAT = 1 << 6,
        CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 7,
    }
}

family! {
    /// Bits of `cl_device_exec_capabilities`.
    EXECUTION_FLAGS: u64 {
        CL_EXEC_KERNEL = 1 << 0,
        CL_EXEC_NATIVE_KERNEL = 1 << 1,
    }
}

family! {
    /// Bits of `cl_device_svm_capabilities`.
    SVM_FLAGS: u64 {
        CL_DEVICE_SVM_COARSE_GRAIN_BUFFER = 1 << 0,
        CL_DEVICE_SVM_FINE_GRAIN_BUFFER = 1 << 1,
        CL_DEVICE_SVM_FINE_GRAIN_SYSTEM = 1 << 2,
        CL_DEVICE_SVM_ATOMICS = 1 << 3,
    }
}

family! {
    /// Bits of `cl_device_unified_shared_memory_capabilities_intel`.
    USM_FLAGS: u64 {
        CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL = 1 << 0,
        CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL = 1 << 1,
        CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL = 1 << 2,
        CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL = 1 << 3,
    }
}

family! {
    /// Bits of `cl_device_atomic_capabilities`.
    ATOMIC_FLAGS: u64 {
        CL_DEVICE_ATOMIC_ORDER_RELAXED = 1 << 0,
        CL_DEVICE_ATOMIC_ORDER_ACQ_REL = 1 << 1,
        CL_DEVICE_ATOMIC_ORDER_SEQ_CST = 1 << 2,
        CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM = 1 << 3,
        CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP = 1 << 4,
        CL_DEVICE_ATOMIC_SCOPE_DEVICE = 1 << 5,
        CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES = 1 << 6,
    }
}

family! {
    /// Bits of `cl_device_device_enqueue_capabilities`.
    DEVICE_ENQUEUE_FLAGS: u64 {
        CL_DEVICE_QUEUE_SUPPORTED = 1 << 0,
        CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT = 1 << 1,
    }
}

family! {
    /// Bits of `cl_device_affinity_domain`.
    AFFINITY_FLAGS: u64 {
        CL_DEVICE_AFFINITY_DOMAIN_NUMA = 1 << 0,
        CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE = 1 << 1,
        CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE = 1 << 2,
        CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE = 1 << 3,
        CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE = 1 << 4,
        CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE = 1 << 5,
    }
}

family! {
    /// Values of `cl_device_mem_cache_type`.
    CACHE_TYPES: u32 {
        CL_NONE = 0x0,
        CL_READ_ONLY_CACHE = 0x1,
        CL_READ_WRITE_CACHE = 0x2,
    }
}

family! {
    /// Values of `cl_device_local_mem_type`.
    LOCAL_MEM_TYPES: u32 {
        CL_LOCAL = 0x1,
        CL_GLOBAL = 0x2,
    }
}

family! {
    /// Keys of `cl_device_partition_property` lists.
    PARTITION_PROPERTIES: u64 {
        CL_DEVICE_PARTITION_EQUALLY = 0x1086,
        CL_DEVICE_PARTITION_BY_COUNTS = 0x1087,
        CL_DEVICE_PARTITION_BY_COUNTS_LIST_END = 0x0,
        CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN = 0x1088,
    }
}

family! {
    /// Values of `cl_mem_object_type`.
    MEM_TYPES: u32 {
        CL_MEM_OBJECT_BUFFER = 0x10F0,
        CL_MEM_OBJECT_IMAGE2D = 0x10F1,
        CL_MEM_OBJECT_IMAGE3D = 0x10F2,
        CL_MEM_OBJECT_IMAGE2D_ARRAY = 0x10F3,
        CL_MEM_OBJECT_IMAGE1D = 0x10F4,
        CL_MEM_OBJECT_IMAGE1D_ARRAY = 0x10F5,
        CL_MEM_OBJECT_IMAGE1D_BUFFER = 0x10F6,
        CL_MEM_OBJECT_PIPE = 0x10F7,
    }
}

family! {
    /// Values of `cl_channel_order`.
    CHANNEL_ORDERS: u32 {
        CL_R = 0x10B0,
        CL_A = 0x10B1,
        CL_RG = 0x10B2,
        CL_RA = 0x10B3,
        CL_RGB = 0x10B4,
        CL_RGBA = 0x10B5,
        CL_BGRA = 0x10B6,
        CL_ARGB = 0x10B7,
        CL_INTENSITY = 0x10B8,
        CL_LUMINANCE = 0x10B9,
        CL_Rx = 0x10BA,
        CL_RGx = 0x10BB,
        CL_RGBx = 0x10BC,
        CL_DEPTH = 0x10BD,
        CL_sRGB = 0x10BF,
        CL_sRGBx = 0x10C0,
        CL_sRGBA = 0x10C1,
        CL_sBGRA = 0x10C2,
        CL_ABGR = 0x10C3,
    }
}

family! {
    /// Values of `cl_channel_type`.
    CHANNEL_TYPES: u32 {
        CL_SNORM_INT8 = 0x10D0,
        CL_SNORM_INT16 = 0x10D1,
        CL_UNORM_INT8 = 0x10D2,
        CL_UNORM_INT16 = 0x10D3,
        CL_UNORM_SHORT_565 = 0x10D4,
        CL_UNORM_SHORT_555 = 0x10D5,
        CL_UNORM_INT_101010 = 0x10D6,
        CL_SIGNED_INT8 = 0x10D7,
        CL_SIGNED_INT16 = 0x10D8,
        CL_SIGNED_INT32 = 0x10D9,
        CL_UNSIGNED_INT8 = 0x10DA,
        CL_UNSIGNED_INT16 = 0x10DB,
        CL_UNSIGNED_INT32 = 0x10DC,
        CL_HALF_FLOAT = 0x10DD,
        CL_FLOAT = 0x10DE,
        CL_UNORM_INT_101010_2 = 0x10E0,
    }
}

family! {
    /// Values of `cl_addressing_mode`.
    ADDRESSING_MODES: u32 {
        CL_ADDRESS_NONE = 0x1130,
        CL_ADDRESS_CLAMP_TO_EDGE = 0x1131,
        CL_ADDRESS_CLAMP = 0x1132,
        CL_ADDRESS_REPEAT = 0x1133,
        CL_ADDRESS_MIRRORED_REPEAT = 0x1134,
    }
}

family! {
    /// Values of `cl_filter_mode`.
    FILTER_MODES: u32 {
        CL_FILTER_NEAREST = 0x1140,
        CL_FILTER_LINEAR = 0x1141,
    }
}

family! {
    /// Values of `cl_kernel_arg_address_qualifier`.
    ADDRESS_QUALIFIERS: u32 {
        CL_KERNEL_ARG_ADDRESS_GLOBAL = 0x119B,
        CL_KERNEL_ARG_ADDRESS_LOCAL = 0x119C,
        CL_KERNEL_ARG_ADDRESS_CONSTANT = 0x119D,
        CL_KERNEL_ARG_ADDRESS_PRIVATE = 0x119E,
    }
}

family! {
    /// Values of `cl_kernel_arg_access_qualifier`.
    ACCESS_QUALIFIERS: u32 {
        CL_KERNEL_ARG_ACCESS_READ_ONLY = 0x11A0,
        CL_KERNEL_ARG_ACCESS_WRITE_ONLY = 0x11A1,
        CL_KERNEL_ARG_ACCESS_READ_WRITE = 0x11A2,
        CL_KERNEL_ARG_ACCESS_NONE = 0x11A3,
    }
}

family! {
    /// How far a command has come.
    EXECUTION_STATES: u32 {
        CL_COMPLETE = 0x0,
        CL_RUNNING = 0x1,
        CL_SUBMITTED = 0x2,
        CL_QUEUED = 0x3,
    }
}

family! {
    /// Values of `cl_buffer_create_type`.
    BUFFER_CREATE_TYPES: u32 {
        CL_BUFFER_CREATE_TYPE_REGION = 0x1220,
    }
}

family! {
    /// Keys of `cl_context_properties` lists.
    CONTEXT_PROPERTIES: u64 {
        CL_CONTEXT_PLATFORM = 0x1084,
        CL_CONTEXT_INTEROP_USER_SYNC = 0x1085,
        CL_GL_CONTEXT_KHR = 0x2008,
        CL_EGL_DISPLAY_KHR = 0x2009,
        CL_GLX_DISPLAY_KHR = 0x200A,
        CL_WGL_HDC_KHR = 0x200B,
        CL_CGL_SHAREGROUP_KHR = 0x200C,
    }
}

family! {
    /// Keys that extensions add to the property lists of queues, samplers, memory and command buffers.
    EXTENSION_PROPERTIES: u64 {
        CL_QUEUE_PRIORITY_KHR = 0x1096,
        CL_QUEUE_THROTTLE_KHR = 0x1097,
        CL_QUEUE_FAMILY_INTEL = 0x418C,
        CL_QUEUE_INDEX_INTEL = 0x418D,
        CL_SAMPLER_MIP_FILTER_MODE_KHR = 0x1155,
        CL_SAMPLER_LOD_MIN_KHR = 0x1156,
        CL_SAMPLER_LOD_MAX_KHR = 0x1157,
        CL_COMMAND_BUFFER_FLAGS_KHR = 0x1293,
        CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR = 0x12B7,
        CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR = 0x12B1,
        CL_MUTABLE_DISPATCH_ASSERTS_KHR = 0x12B8,
        CL_MEM_DEVICE_HANDLE_LIST_KHR = additions::CL_MEM_DEVICE_HANDLE_LIST_KHR,
    }
}

family! {
    /// Values of `cl_bool`.
    BOOLEANS: u32 {
        CL_FALSE = 0,
        CL_TRUE = 1,
    }
}

family! {
    /// Values of `cl_kernel_exec_info`.
    EXEC_INFO: u32 {
        CL_KERNEL_EXEC_INFO_SVM_PTRS = 0x11B6,
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM = 0x11B7,
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL = 0x4200,
        CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL = 0x4201,
        CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL = 0x4202,
        CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL = 0x4203,
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT = 0x5002,
    }
}

family! {
    /// Bits of `cl_device_integer_dot_product_capabilities`.
    DOT_PRODUCT_FLAGS: u64 {
        CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED = 1 << 0,
        CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT = 1 << 1,
    }
}

family! {
    /// Values of `cl_kernel_sub_group_info`.
    SUB_GROUP_QUERIES: u32 {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE = 0x2033,
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE = 0x2034,
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT = 0x11B8,
        CL_KERNEL_MAX_NUM_SUB_GROUPS = 0x11B9,
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS = 0x11BA,
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL = 0x410A,
    }
}

family! {
    /// Bits of `cl_mem_alloc_flags_intel`.
    USM_ALLOCATION_FLAGS: u64 {
        CL_MEM_ALLOC_WRITE_COMBINED_INTEL = 1 << 0,
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL = 1 << 1,
        CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL = 1 << 2,
    }
}

family! {
    /// Bits of `cl_command_buffer_flags_khr`.
    COMMAND_BUFFER_FLAGS: u64 {
        CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR = 1 << 0,
        CL_COMMAND_BUFFER_MUTABLE_KHR = 1 << 1,
        CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR = 1 << 2,
    }
}

family! {
    /// The kinds of OpenGL texture that can be shared. A cube map is shared one face at a time.
    GL_TEXTURE_TARGETS: u32 {
        GL_TEXTURE_1D = 0x0DE0,
        GL_TEXTURE_2D = 0x0DE1,
        GL_TEXTURE_3D = 0x806F,
        GL_TEXTURE_RECTANGLE = 0x84F5,
        GL_TEXTURE_1D_ARRAY = 0x8C18,
        GL_TEXTURE_2D_ARRAY = 0x8C1A,
        GL_TEXTURE_BUFFER = 0x8C2A,
        GL_TEXTURE_CUBE_MAP_POSITIVE_X = 0x8515,
        GL_TEXTURE_CUBE_MAP_NEGATIVE_X = 0x8516,
        GL_TEXTURE_CUBE_MAP_POSITIVE_Y = 0x8517,
        GL_TEXTURE_CUBE_MAP_NEGATIVE_Y = 0x8518,
        GL_TEXTURE_CUBE_MAP_POSITIVE_Z = 0x8519,
        GL_TEXTURE_CUBE_MAP_NEGATIVE_Z = 0x851A,
        GL_TEXTURE_2D_MULTISAMPLE = 0x9100,
        GL_TEXTURE_2D_MULTISAMPLE_ARRAY = 0x9102,
    }
}

family! {
    /// Values of `cl_queue_priority_khr`. Those of `cl_queue_throttle_khr` have the same numbers.
    QUEUE_HINTS: u64 {
        CL_QUEUE_PRIORITY_HIGH_KHR = 1 << 0,
        CL_QUEUE_PRIORITY_MED_KHR = 1 << 1,
        CL_QUEUE_PRIORITY_LOW_KHR = 1 << 2,
    }
}

family! {
    /// Values of `cl_gl_texture_info`.
    GL_TEXTURE_QUERIES: u32 {
        CL_GL_TEXTURE_TARGET = 0x2004,
        CL_GL_MIPMAP_LEVEL = 0x2005,
        CL_GL_NUM_SAMPLES = 0x2012,
    }
}

family! {
    /// Values of `cl_gl_context_info`.
    GL_CONTEXT_QUERIES: u32 {
        CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR = 0x2006,
        CL_DEVICES_FOR_GL_CONTEXT_KHR = 0x2007,
    }
}
