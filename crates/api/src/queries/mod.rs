//! What each `clGet*Info` call can be asked: the code, its origin and the type of the answer.

pub(crate) mod row;

use crate::constants::*;
use crate::{CallId, Kind, Origin};
use row::Answer::{self, *};
use row::{Query, queries};

const UUID: Answer = Bytes(Some((16, "cl_uchar[CL_UUID_SIZE]")));
const ACCELERATION: Answer = Bytes(Some((
    24,
    "cl_device_integer_dot_product_acceleration_properties",
)));

queries! {
    clGetPlatformInfo {
        CL_PLATFORM_PROFILE = 0x0900, "1.0", Text;
        CL_PLATFORM_VERSION = 0x0901, "1.0", Text;
        CL_PLATFORM_NAME = 0x0902, "1.0", Text;
        CL_PLATFORM_VENDOR = 0x0903, "1.0", Text;
        CL_PLATFORM_EXTENSIONS = 0x0904, "1.0", Text;
        CL_PLATFORM_HOST_TIMER_RESOLUTION = 0x0905, "2.1", Ulong;
        CL_PLATFORM_NUMERIC_VERSION = 0x0906, "3.0", Version;
        CL_PLATFORM_EXTENSIONS_WITH_VERSION = 0x0907, "3.0", NamedVersions;
        CL_PLATFORM_ICD_SUFFIX_KHR = 0x0920, "cl_khr_icd", Text;
    }
    clGetDeviceInfo {
        CL_DEVICE_TYPE = 0x1000, "1.0", Flags(&DEVICE_TYPES);
        CL_DEVICE_VENDOR_ID = 0x1001, "1.0", Uint;
        CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002, "1.0", Uint;
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS = 0x1003, "1.0", Uint;
        CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004, "1.0", Size;
        CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005, "1.0", Sizes;
        CL_DEVICE_MAX_WORK_GROUP_SIZES = 0x1005, "3.1", Sizes;
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR = 0x1006, "1.0", Uint;
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT = 0x1007, "1.0", Uint;
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT = 0x1008, "1.0", Uint;
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG = 0x1009, "1.0", Uint;
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT = 0x100A, "1.0", Uint;
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE = 0x100B, "1.0", Uint;
        CL_DEVICE_MAX_CLOCK_FREQUENCY = 0x100C, "1.0", Uint;
        CL_DEVICE_ADDRESS_BITS = 0x100D, "1.0", Uint;
        CL_DEVICE_MAX_READ_IMAGE_ARGS = 0x100E, "1.0", Uint;
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS = 0x100F, "1.0", Uint;
        CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010, "1.0", Ulong;
        CL_DEVICE_IMAGE2D_MAX_WIDTH = 0x1011, "1.0", Size;
        CL_DEVICE_IMAGE2D_MAX_HEIGHT = 0x1012, "1.0", Size;
        CL_DEVICE_IMAGE3D_MAX_WIDTH = 0x1013, "1.0", Size;
        CL_DEVICE_IMAGE3D_MAX_HEIGHT = 0x1014, "1.0", Size;
        CL_DEVICE_IMAGE3D_MAX_DEPTH = 0x1015, "1.0", Size;
        CL_DEVICE_IMAGE_SUPPORT = 0x1016, "1.0", Bool;
        CL_DEVICE_MAX_PARAMETER_SIZE = 0x1017, "1.0", Size;
        CL_DEVICE_MAX_SAMPLERS = 0x1018, "1.0", Uint;
        CL_DEVICE_MEM_BASE_ADDR_ALIGN = 0x1019, "1.0", Uint;
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE = 0x101A, "1.0", Uint;
        CL_DEVICE_SINGLE_FP_CONFIG = 0x101B, "1.0", Flags(&FP_FLAGS);
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE = 0x101C, "1.0", Enum(&CACHE_TYPES);
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE = 0x101D, "1.0", Uint;
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE = 0x101E, "1.0", Ulong;
        CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F, "1.0", Ulong;
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE = 0x1020, "1.0", Ulong;
        CL_DEVICE_MAX_CONSTANT_ARGS = 0x1021, "1.0", Uint;
        CL_DEVICE_LOCAL_MEM_TYPE = 0x1022, "1.0", Enum(&LOCAL_MEM_TYPES);
        CL_DEVICE_LOCAL_MEM_SIZE = 0x1023, "1.0", Ulong;
        CL_DEVICE_ERROR_CORRECTION_SUPPORT = 0x1024, "1.0", Bool;
        CL_DEVICE_PROFILING_TIMER_RESOLUTION = 0x1025, "1.0", Size;
        CL_DEVICE_ENDIAN_LITTLE = 0x1026, "1.0", Bool;
        CL_DEVICE_AVAILABLE = 0x1027, "1.0", Bool;
        CL_DEVICE_COMPILER_AVAILABLE = 0x1028, "1.0", Bool;
        CL_DEVICE_EXECUTION_CAPABILITIES = 0x1029, "1.0", Flags(&EXECUTION_FLAGS);
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES = 0x102A, "2.0", Flags(&QUEUE_FLAGS);
        CL_DEVICE_QUEUE_PROPERTIES = 0x102A, "1.0", Flags(&QUEUE_FLAGS);
        CL_DEVICE_NAME = 0x102B, "1.0", Text;
        CL_DEVICE_VENDOR = 0x102C, "1.0", Text;
        CL_DRIVER_VERSION = 0x102D, "1.0", Text;
        CL_DEVICE_PROFILE = 0x102E, "1.0", Text;
        CL_DEVICE_VERSION = 0x102F, "1.0", Text;
        CL_DEVICE_EXTENSIONS = 0x1030, "1.0", Text;
        CL_DEVICE_PLATFORM = 0x1031, "1.0", Object(Kind::Platform);
        CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032, "1.2", Flags(&FP_FLAGS);
        CL_DEVICE_HALF_FP_CONFIG = 0x1033, "cl_khr_fp16", Flags(&FP_FLAGS);
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF = 0x1034, "1.1", Uint;
        CL_DEVICE_HOST_UNIFIED_MEMORY = 0x1035, "1.1", Bool;
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR = 0x1036, "1.1", Uint;
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT = 0x1037, "1.1", Uint;
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT = 0x1038, "1.1", Uint;
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG = 0x1039, "1.1", Uint;
        CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT = 0x103A, "1.1", Uint;
        CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE = 0x103B, "1.1", Uint;
        CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF = 0x103C, "1.1", Uint;
        CL_DEVICE_OPENCL_C_VERSION = 0x103D, "1.1", Text;
        CL_DEVICE_LINKER_AVAILABLE = 0x103E, "1.2", Bool;
        CL_DEVICE_BUILT_IN_KERNELS = 0x103F, "1.2", Text;
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE = 0x1040, "1.2", Size;
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE = 0x1041, "1.2", Size;
        CL_DEVICE_PARENT_DEVICE = 0x1042, "1.2", Object(Kind::Device);
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES = 0x1043, "1.2", Uint;
        CL_DEVICE_PARTITION_PROPERTIES = 0x1044, "1.2", Words;
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN = 0x1045, "1.2", Flags(&AFFINITY_FLAGS);
        CL_DEVICE_PARTITION_TYPE = 0x1046, "1.2", Words;
        CL_DEVICE_REFERENCE_COUNT = 0x1047, "1.2", Uint;
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC = 0x1048, "1.2", Bool;
        CL_DEVICE_PRINTF_BUFFER_SIZE = 0x1049, "1.2", Size;
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT = 0x104A, "2.0", Uint;
        CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT = 0x104B, "2.0", Uint;
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS = 0x104C, "2.0", Uint;
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE = 0x104D, "2.0", Size;
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES = 0x104E, "2.0", Flags(&QUEUE_FLAGS);
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE = 0x104F, "2.0", Uint;
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE = 0x1050, "2.0", Uint;
        CL_DEVICE_MAX_ON_DEVICE_QUEUES = 0x1051, "2.0", Uint;
        CL_DEVICE_MAX_ON_DEVICE_EVENTS = 0x1052, "2.0", Uint;
        CL_DEVICE_SVM_CAPABILITIES = 0x1053, "2.0", Flags(&SVM_FLAGS);
        CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE = 0x1054, "2.0", Size;
        CL_DEVICE_MAX_PIPE_ARGS = 0x1055, "2.0", Uint;
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS = 0x1056, "2.0", Uint;
        CL_DEVICE_PIPE_MAX_PACKET_SIZE = 0x1057, "2.0", Uint;
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT = 0x1058, "2.0", Uint;
        CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT = 0x1059, "2.0", Uint;
        CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT = 0x105A, "2.0", Uint;
        CL_DEVICE_IL_VERSION = 0x105B, "2.1", Text;
        CL_DEVICE_MAX_NUM_SUB_GROUPS = 0x105C, "2.1", Uint;
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS = 0x105D, "2.1", Bool;
        CL_DEVICE_NUMERIC_VERSION = 0x105E, "3.0", Version;
        CL_DEVICE_EXTENSIONS_WITH_VERSION = 0x1060, "3.0", NamedVersions;
        CL_DEVICE_ILS_WITH_VERSION = 0x1061, "3.0", NamedVersions;
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION = 0x1062, "3.0", NamedVersions;
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES = 0x1063, "3.0", Flags(&ATOMIC_FLAGS);
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES = 0x1064, "3.0", Flags(&ATOMIC_FLAGS);
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT = 0x1065, "3.0", Bool;
        CL_DEVICE_OPENCL_C_ALL_VERSIONS = 0x1066, "3.0", NamedVersions;
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE = 0x1067, "3.0", Size;
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT = 0x1068, "3.0", Bool;
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT = 0x1069, "3.0", Bool;
        CL_DEVICE_OPENCL_C_FEATURES = 0x106F, "3.0", NamedVersions;
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES = 0x1070, "3.0", Flags(&DEVICE_ENQUEUE_FLAGS);
        CL_DEVICE_PIPE_SUPPORT = 0x1071, "3.0", Bool;
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED = 0x1072, "3.0", Text;
        CL_DEVICE_UUID = 0x106A, "3.1", UUID;
        CL_DRIVER_UUID = 0x106B, "3.1", UUID;
        CL_DEVICE_LUID_VALID = 0x106C, "3.1", Bool;
        CL_DEVICE_LUID = 0x106D, "3.1", Bytes(Some((8, "cl_uchar[CL_LUID_SIZE]")));
        CL_DEVICE_NODE_MASK = 0x106E, "3.1", Uint;
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES = 0x1073, "3.1", Flags(&DOT_PRODUCT_FLAGS);
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT = 0x1074, "3.1", ACCELERATION;
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED = 0x1075, "3.1", ACCELERATION;
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS = 0x12B9, "3.1", Words;
        CL_DEVICE_SPIRV_EXTENSIONS = 0x12BA, "3.1", Words;
        CL_DEVICE_SPIRV_CAPABILITIES = 0x12BB, "3.1", Bytes(None);
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR = 0x105F, "cl_khr_extended_versioning", Version;
        CL_DEVICE_MAX_NAMED_BARRIER_COUNT_KHR = 0x2035, "cl_khr_subgroup_named_barrier", Uint;
        CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV = 0x4000, "cl_nv_device_attribute_query", Uint;
        CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV = 0x4001, "cl_nv_device_attribute_query", Uint;
        CL_DEVICE_REGISTERS_PER_BLOCK_NV = 0x4002, "cl_nv_device_attribute_query", Uint;
        CL_DEVICE_WARP_SIZE_NV = 0x4003, "cl_nv_device_attribute_query", Uint;
        CL_DEVICE_GPU_OVERLAP_NV = 0x4004, "cl_nv_device_attribute_query", Bool;
        CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV = 0x4005, "cl_nv_device_attribute_query", Bool;
        CL_DEVICE_INTEGRATED_MEMORY_NV = 0x4006, "cl_nv_device_attribute_query", Bool;
        CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV = 0x4007, "cl_nv_device_attribute_query", Uint;
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD = 0x4030, "cl_amd_device_attribute_query", Size;
        CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD = 0x4031, "cl_amd_device_attribute_query", Size;
        CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD = 0x4033, "cl_amd_device_attribute_query", Size;
        CL_DEVICE_PCIE_ID_AMD = 0x4034, "cl_amd_device_attribute_query", Uint;
        CL_DEVICE_BOARD_NAME_AMD = 0x4038, "cl_amd_device_attribute_query", Text;
        CL_DEVICE_GLOBAL_FREE_MEMORY_AMD = 0x4039, "cl_amd_device_attribute_query", Sizes;
        CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD = 0x4040, "cl_amd_device_attribute_query", Uint;
        CL_DEVICE_SIMD_WIDTH_AMD = 0x4041, "cl_amd_device_attribute_query", Uint;
        CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD = 0x4042, "cl_amd_device_attribute_query", Uint;
        CL_DEVICE_WAVEFRONT_WIDTH_AMD = 0x4043, "cl_amd_device_attribute_query", Uint;
        CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD = 0x4044, "cl_amd_device_attribute_query", Uint;
        CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD = 0x4045, "cl_amd_device_attribute_query", Uint;
        CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD = 0x4046, "cl_amd_device_attribute_query", Uint;
        CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD = 0x4047, "cl_amd_device_attribute_query", Uint;
        CL_DEVICE_LOCAL_MEM_BANKS_AMD = 0x4048, "cl_amd_device_attribute_query", Uint;
        CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD = 0x4049, "cl_amd_device_attribute_query", Bool;
        CL_DEVICE_GFXIP_MAJOR_AMD = 0x404A, "cl_amd_device_attribute_query", Uint;
        CL_DEVICE_GFXIP_MINOR_AMD = 0x404B, "cl_amd_device_attribute_query", Uint;
        CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD = 0x404C, "cl_amd_device_attribute_query", Uint;
        CL_DEVICE_EXT_MEM_PADDING_IN_BYTES_QCOM = 0x40A0, "cl_qcom_ext_host_ptr", Size;
        CL_DEVICE_PAGE_SIZE_QCOM = 0x40A1, "cl_qcom_ext_host_ptr", Size;
        CL_DEVICE_SPIR_VERSIONS = 0x40E0, "cl_khr_spir", Text;
        CL_DEVICE_SUB_GROUP_SIZES_INTEL = 0x4108, "cl_intel_required_subgroup_size", Sizes;
        CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL = 0x417E, "cl_intel_planar_yuv", Size;
        CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL = 0x417F, "cl_intel_planar_yuv", Size;
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR = 0x12AA, "cl_khr_command_buffer", Flags(&QUEUE_FLAGS);
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL = 0x4190, "cl_intel_unified_shared_memory", Flags(&USM_FLAGS);
        CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL = 0x4191, "cl_intel_unified_shared_memory", Flags(&USM_FLAGS);
        CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL = 0x4192, "cl_intel_unified_shared_memory", Flags(&USM_FLAGS);
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL = 0x4193, "cl_intel_unified_shared_memory", Flags(&USM_FLAGS);
        CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL = 0x4194, "cl_intel_unified_shared_memory", Flags(&USM_FLAGS);
        CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT = 0x4230, "cl_ext_cxx_for_opencl", Version;
        CL_DEVICE_IP_VERSION_INTEL = 0x4250, "cl_intel_device_attribute_query", Version;
        CL_DEVICE_ID_INTEL = 0x4251, "cl_intel_device_attribute_query", Uint;
        CL_DEVICE_NUM_SLICES_INTEL = 0x4252, "cl_intel_device_attribute_query", Uint;
        CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL = 0x4253, "cl_intel_device_attribute_query", Uint;
        CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL = 0x4254, "cl_intel_device_attribute_query", Uint;
        CL_DEVICE_NUM_THREADS_PER_EU_INTEL = 0x4255, "cl_intel_device_attribute_query", Uint;
    }
    clGetContextInfo {
        CL_CONTEXT_REFERENCE_COUNT = 0x1080, "1.0", Uint;
        CL_CONTEXT_DEVICES = 0x1081, "1.0", Words;
        CL_CONTEXT_PROPERTIES = 0x1082, "1.0", Words;
        CL_CONTEXT_NUM_DEVICES = 0x1083, "1.1", Uint;
    }
    clGetCommandQueueInfo {
        CL_QUEUE_CONTEXT = 0x1090, "1.0", Object(Kind::Context);
        CL_QUEUE_DEVICE = 0x1091, "1.0", Object(Kind::Device);
        CL_QUEUE_REFERENCE_COUNT = 0x1092, "1.0", Uint;
        CL_QUEUE_PROPERTIES = 0x1093, "1.0", Flags(&QUEUE_FLAGS);
        CL_QUEUE_SIZE = 0x1094, "2.0", Uint;
        CL_QUEUE_DEVICE_DEFAULT = 0x1095, "2.1", Object(Kind::Queue);
        CL_QUEUE_PROPERTIES_ARRAY = 0x1098, "3.0", Words;
    }
    clGetMemObjectInfo {
        CL_MEM_TYPE = 0x1100, "1.0", Enum(&MEM_TYPES);
        CL_MEM_FLAGS = 0x1101, "1.0", Flags(&MEM_FLAGS);
        CL_MEM_SIZE = 0x1102, "1.0", Size;
        CL_MEM_HOST_PTR = 0x1103, "1.0", Pointer;
        CL_MEM_MAP_COUNT = 0x1104, "1.0", Uint;
        CL_MEM_REFERENCE_COUNT = 0x1105, "1.0", Uint;
        CL_MEM_CONTEXT = 0x1106, "1.0", Object(Kind::Context);
        CL_MEM_ASSOCIATED_MEMOBJECT = 0x1107, "1.1", Object(Kind::Mem);
        CL_MEM_OFFSET = 0x1108, "1.1", Size;
        CL_MEM_USES_SVM_POINTER = 0x1109, "2.0", Bool;
        CL_MEM_PROPERTIES = 0x110A, "3.0", Words;
        CL_MEM_DEVICE_ADDRESS_EXT = 0x5001, "cl_ext_buffer_device_address", Sizes;
    }
    clGetImageInfo {
        CL_IMAGE_FORMAT = 0x1110, "1.0", ImageFormat;
        CL_IMAGE_ELEMENT_SIZE = 0x1111, "1.0", Size;
        CL_IMAGE_ROW_PITCH = 0x1112, "1.0", Size;
        CL_IMAGE_SLICE_PITCH = 0x1113, "1.0", Size;
        CL_IMAGE_WIDTH = 0x1114, "1.0", Size;
        CL_IMAGE_HEIGHT = 0x1115, "1.0", Size;
        CL_IMAGE_DEPTH = 0x1116, "1.0", Size;
        CL_IMAGE_ARRAY_SIZE = 0x1117, "1.2", Size;
        CL_IMAGE_BUFFER = 0x1118, "1.2", Object(Kind::Mem);
        CL_IMAGE_NUM_MIP_LEVELS = 0x1119, "1.2", Uint;
        CL_IMAGE_NUM_SAMPLES = 0x111A, "1.2", Uint;
    }
    clGetPipeInfo {
        CL_PIPE_PACKET_SIZE = 0x1120, "2.0", Uint;
        CL_PIPE_MAX_PACKETS = 0x1121, "2.0", Uint;
        CL_PIPE_PROPERTIES = 0x1122, "3.0", Words;
    }
    clGetSamplerInfo {
        CL_SAMPLER_REFERENCE_COUNT = 0x1150, "1.0", Uint;
        CL_SAMPLER_CONTEXT = 0x1151, "1.0", Object(Kind::Context);
        CL_SAMPLER_NORMALIZED_COORDS = 0x1152, "1.0", Bool;
        CL_SAMPLER_ADDRESSING_MODE = 0x1153, "1.0", Enum(&ADDRESSING_MODES);
        CL_SAMPLER_FILTER_MODE = 0x1154, "1.0", Enum(&FILTER_MODES);
        CL_SAMPLER_PROPERTIES = 0x1158, "3.0", Words;
    }
    clGetProgramInfo {
        CL_PROGRAM_REFERENCE_COUNT = 0x1160, "1.0", Uint;
        CL_PROGRAM_CONTEXT = 0x1161, "1.0", Object(Kind::Context);
        CL_PROGRAM_NUM_DEVICES = 0x1162, "1.0", Uint;
        CL_PROGRAM_DEVICES = 0x1163, "1.0", Words;
        CL_PROGRAM_SOURCE = 0x1164, "1.0", Text;
        CL_PROGRAM_BINARY_SIZES = 0x1165, "1.0", Sizes;
        CL_PROGRAM_BINARIES = 0x1166, "1.0", Words;
        CL_PROGRAM_NUM_KERNELS = 0x1167, "1.2", Size;
        CL_PROGRAM_KERNEL_NAMES = 0x1168, "1.2", Text;
        CL_PROGRAM_IL = 0x1169, "2.1", Text;
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT = 0x116A, "2.2", Bool;
        CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT = 0x116B, "2.2", Bool;
    }
    clGetProgramBuildInfo {
        CL_PROGRAM_BUILD_STATUS = 0x1181, "1.0", Int;
        CL_PROGRAM_BUILD_OPTIONS = 0x1182, "1.0", Text;
        CL_PROGRAM_BUILD_LOG = 0x1183, "1.0", Text;
        CL_PROGRAM_BINARY_TYPE = 0x1184, "1.2", Uint;
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE = 0x1185, "2.0", Size;
    }
    clGetKernelInfo {
        CL_KERNEL_FUNCTION_NAME = 0x1190, "1.0", Text;
        CL_KERNEL_NUM_ARGS = 0x1191, "1.0", Uint;
        CL_KERNEL_REFERENCE_COUNT = 0x1192, "1.0", Uint;
        CL_KERNEL_CONTEXT = 0x1193, "1.0", Object(Kind::Context);
        CL_KERNEL_PROGRAM = 0x1194, "1.0", Object(Kind::Program);
        CL_KERNEL_ATTRIBUTES = 0x1195, "1.2", Text;
    }
    clGetKernelArgInfo {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER = 0x1196, "1.2", Enum(&ADDRESS_QUALIFIERS);
        CL_KERNEL_ARG_ACCESS_QUALIFIER = 0x1197, "1.2", Enum(&ACCESS_QUALIFIERS);
        CL_KERNEL_ARG_TYPE_NAME = 0x1198, "1.2", Text;
        CL_KERNEL_ARG_TYPE_QUALIFIER = 0x1199, "1.2", Ulong;
        CL_KERNEL_ARG_NAME = 0x119A, "1.2", Text;
    }
    clGetKernelWorkGroupInfo {
        CL_KERNEL_WORK_GROUP_SIZE = 0x11B0, "1.0", Size;
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE = 0x11B1, "1.0", Triple;
        CL_KERNEL_LOCAL_MEM_SIZE = 0x11B2, "1.0", Ulong;
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE = 0x11B3, "1.0", Size;
        CL_KERNEL_PRIVATE_MEM_SIZE = 0x11B4, "1.0", Ulong;
        CL_KERNEL_GLOBAL_WORK_SIZE = 0x11B5, "1.2", Triple;
    }
    clGetEventInfo {
        CL_EVENT_COMMAND_QUEUE = 0x11D0, "1.0", Object(Kind::Queue);
        CL_EVENT_COMMAND_TYPE = 0x11D1, "1.0", Uint;
        CL_EVENT_REFERENCE_COUNT = 0x11D2, "1.0", Uint;
        CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3, "1.0", Int;
        CL_EVENT_CONTEXT = 0x11D4, "1.1", Object(Kind::Context);
    }
    clGetEventProfilingInfo {
        CL_PROFILING_COMMAND_QUEUED = 0x1280, "1.0", Ulong;
        CL_PROFILING_COMMAND_SUBMIT = 0x1281, "1.0", Ulong;
        CL_PROFILING_COMMAND_START = 0x1282, "1.0", Ulong;
        CL_PROFILING_COMMAND_END = 0x1283, "1.0", Ulong;
        CL_PROFILING_COMMAND_COMPLETE = 0x1284, "2.0", Ulong;
    }
    clGetMemAllocInfoINTEL {
        CL_MEM_ALLOC_FLAGS_INTEL = 0x4195, "cl_intel_unified_shared_memory", Ulong;
        CL_MEM_ALLOC_TYPE_INTEL = 0x419A, "cl_intel_unified_shared_memory", Uint;
        CL_MEM_ALLOC_BASE_PTR_INTEL = 0x419B, "cl_intel_unified_shared_memory", Pointer;
        CL_MEM_ALLOC_SIZE_INTEL = 0x419C, "cl_intel_unified_shared_memory", Size;
    }
    clGetCommandBufferInfoKHR {
        CL_COMMAND_BUFFER_QUEUES_KHR = 0x1294, "cl_khr_command_buffer", Words;
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR = 0x1295, "cl_khr_command_buffer", Uint;
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR = 0x1296, "cl_khr_command_buffer", Uint;
        CL_COMMAND_BUFFER_STATE_KHR = 0x1297, "cl_khr_command_buffer", Uint;
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR = 0x1298, "cl_khr_command_buffer", Words;
        CL_COMMAND_BUFFER_CONTEXT_KHR = 0x1299, "cl_khr_command_buffer", Object(Kind::Context);
    }
}
