//! The labels of AMD's clinfo and of Intel's CapsBasic, where they are not clinfo's or a query's name.

use super::clinfo::QUEUE;
use super::{Field::*, Label};
use clwhy_api::constants::*;
use clwhy_api::queries::*;

#[rustfmt::skip]
pub static AMD: &[Label] = &[
    ("Vendor ID:", Property(CL_DEVICE_VENDOR_ID)),
    ("Device ID:", Property(CL_DEVICE_VENDOR_ID)),
    ("Board name:", Property(CL_DEVICE_BOARD_NAME_AMD)),
    ("Max work items dimensions", Property(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)),
    ("Max work items[", ItemSize),
    ("Preferred vector width char", Property(CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR)),
    ("Preferred vector width short", Property(CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT)),
    ("Preferred vector width int", Property(CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT)),
    ("Preferred vector width long", Property(CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG)),
    ("Preferred vector width float", Property(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT)),
    ("Preferred vector width double", Property(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE)),
    ("Native vector width char", Property(CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR)),
    ("Native vector width short", Property(CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT)),
    ("Native vector width int", Property(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT)),
    ("Native vector width long", Property(CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG)),
    ("Native vector width float", Property(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)),
    ("Native vector width double", Property(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE)),
    ("Max number of images read arguments", Property(CL_DEVICE_MAX_READ_IMAGE_ARGS)),
    ("Max number of images write arguments", Property(CL_DEVICE_MAX_WRITE_IMAGE_ARGS)),
    ("Max image 2D width", Property(CL_DEVICE_IMAGE2D_MAX_WIDTH)),
    ("Max image 2D height", Property(CL_DEVICE_IMAGE2D_MAX_HEIGHT)),
    ("Max image 3D width", Property(CL_DEVICE_IMAGE3D_MAX_WIDTH)),
    ("Max image 3D height", Property(CL_DEVICE_IMAGE3D_MAX_HEIGHT)),
    ("Max image 3D depth", Property(CL_DEVICE_IMAGE3D_MAX_DEPTH)),
    ("Max samplers within kernel", Property(CL_DEVICE_MAX_SAMPLERS)),
    ("Alignment (bits) of base address", Property(CL_DEVICE_MEM_BASE_ADDR_ALIGN)),
    ("Minimum alignment (bytes) for any datatype", Property(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE)),
    ("Single precision floating point capability", Flags(CL_DEVICE_SINGLE_FP_CONFIG, FLOATING_POINT)),
    ("Cache type:", Property(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE)),
    ("Cache line size:", Property(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE)),
    ("Cache size:", Property(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)),
    ("Constant buffer size", Property(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)),
    ("Max pipe arguments", Property(CL_DEVICE_MAX_PIPE_ARGS)),
    ("Max pipe active reservations", Property(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS)),
    ("Max global variable size", Property(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE)),
    ("Max global variable preferred total size", Property(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE)),
    ("Max read/write image args", Property(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS)),
    ("Max on device events", Property(CL_DEVICE_MAX_ON_DEVICE_EVENTS)),
    ("Queue on device max size", Property(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE)),
    ("Max on device queues", Property(CL_DEVICE_MAX_ON_DEVICE_QUEUES)),
    ("Queue on device preferred size", Property(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE)),
    ("SVM capabilities", Flags(CL_DEVICE_SVM_CAPABILITIES, SVM)),
    ("Preferred platform atomic alignment", Property(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT)),
    ("Preferred global atomic alignment", Property(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT)),
    ("Preferred local atomic alignment", Property(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT)),
    ("Kernel Preferred work group size multiple", Unkept),
    ("Device endianess", Endianness),
    ("Queue on Host properties", Flags(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, QUEUE)),
    ("Queue on Device properties", Flags(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, QUEUE)),
    ("Platform ID:", Unkept),
    ("Available:", Vague(CL_DEVICE_AVAILABLE)),
    ("Name:", Vague(CL_DEVICE_NAME)),
    ("Vendor:", Vague(CL_DEVICE_VENDOR)),
    ("Profile:", Vague(CL_DEVICE_PROFILE)),
    ("Version:", Vague(CL_DEVICE_VERSION)),
    ("Extensions:", Vague(CL_DEVICE_EXTENSIONS)),
];

#[rustfmt::skip]
static FLOATING_POINT: &[Label] = &[
    ("Denorms", Flag(CL_FP_DENORM)),
    ("Quiet NaNs", Flag(CL_FP_INF_NAN)),
    ("Round to nearest even", Flag(CL_FP_ROUND_TO_NEAREST)),
    ("Round to zero", Flag(CL_FP_ROUND_TO_ZERO)),
    ("Round to +ve and infinity", Flag(CL_FP_ROUND_TO_INF)),
    ("IEEE754-2008 fused multiply-add", Flag(CL_FP_FMA)),
];

#[rustfmt::skip]
static SVM: &[Label] = &[
    ("Coarse grain buffer", Flag(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)),
    ("Fine grain buffer", Flag(CL_DEVICE_SVM_FINE_GRAIN_BUFFER)),
    ("Fine grain system", Flag(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)),
    ("Atomics", Flag(CL_DEVICE_SVM_ATOMICS)),
];

#[rustfmt::skip]
pub static CAPS_BASIC: &[Label] = &[
    ("Number of available platforms", PlatformCount),
    ("Platform names:", PlatformNames),
    ("Number of devices available for each type", Unkept),
    ("*** Detailed information for each device", Unkept),
    ("CL_DEVICE_TYPE_CPU:", TypeCount),
    ("CL_DEVICE_TYPE_CPU[", TypeHeading(CL_DEVICE_TYPE_CPU)),
    ("CL_DEVICE_TYPE_GPU:", TypeCount),
    ("CL_DEVICE_TYPE_GPU[", TypeHeading(CL_DEVICE_TYPE_GPU)),
    ("CL_DEVICE_TYPE_ACCELERATOR:", TypeCount),
    ("CL_DEVICE_TYPE_ACCELERATOR[", TypeHeading(CL_DEVICE_TYPE_ACCELERATOR)),
];
