//! The flags, values and keys that extensions add to the core's calls.
//!
//! They lie apart from the families in `constants`, which hold what every device must know.

/// Each has its value, its name, and the extension of the devices that take it.
pub struct Additions(&'static [Addition]);

#[derive(Clone, Copy)]
pub struct Addition {
    pub value: u64,
    pub name: &'static str,
    pub extension: &'static str,
}

impl Additions {
    pub const NONE: Self = Self(&[]);

    pub fn find(&self, value: u64) -> Option<Addition> {
        self.0.iter().find(|it| it.value == value).copied()
    }

    /// `offers` tells whether the device has an extension. Vendors use some values twice.
    pub fn is_offered(&self, value: u64, offers: impl Fn(&str) -> bool) -> bool {
        (self.0.iter()).any(|it| it.value == value && offers(it.extension))
    }

    /// Those of `flags` that the device takes.
    pub fn offered_bits(&self, flags: u64, offers: impl Fn(&str) -> bool) -> u64 {
        let set = self.0.iter().filter(|it| flags & it.value != 0);
        let offered = set.filter(|it| offers(it.extension));
        offered.fold(0, |bits, it| bits | it.value)
    }
}

macro_rules! additions {
    ($($(#[$doc:meta])* $table:ident: $type:ty {
        $($extension:literal { $($name:ident = $value:expr,)* })*
    })*) => {$(
        $($(pub const $name: $type = $value;)*)*
        $(#[$doc])*
        pub static $table: Additions = Additions(&[$($(Addition {
            value: $name as u64,
            name: stringify!($name),
            extension: $extension,
        },)*)*]);
    )*};
}

// What a driver takes without an extension of its own stands under one that only that driver has.
additions! {
    /// Bits of `cl_mem_flags`.
    ADDED_MEM_FLAGS: u64 {
        "cl_ext_immutable_memory_objects" { CL_MEM_IMMUTABLE_EXT = 1 << 6, }
        "cl_amd_device_attribute_query" { CL_MEM_USE_PERSISTENT_MEM_AMD = 1 << 6, }
        "cl_amd_bus_addressable_memory" {
            CL_MEM_BUS_ADDRESSABLE_AMD = 1 << 30,
            CL_MEM_EXTERNAL_PHYSICAL_AMD = 1 << 31,
        }
        "cl_arm_protected_memory_allocation" { CL_MEM_PROTECTED_ALLOC_ARM = 1 << 36, }
        "cl_img_cached_allocations" {
            CL_MEM_USE_UNCACHED_CPU_MEMORY_IMG = 1 << 26,
            CL_MEM_USE_CACHED_CPU_MEMORY_IMG = 1 << 27,
        }
        "cl_img_use_gralloc_ptr" { CL_MEM_USE_GRALLOC_PTR_IMG = 1 << 28, }
        "cl_intel_driver_diagnostics" {
            CL_MEM_FORCE_LINEAR_STORAGE_INTEL = 1 << 19,
            CL_MEM_COMPRESSED_HINT_INTEL = 1 << 21,
            CL_MEM_UNCOMPRESSED_HINT_INTEL = 1 << 22,
            CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL = 1 << 23,
        }
        "cl_intel_mem_force_host_memory" { CL_MEM_FORCE_HOST_MEMORY_INTEL = 1 << 20, }
        "cl_intel_planar_yuv" {
            CL_MEM_NO_ACCESS_INTEL = 1 << 24,
            CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL = 1 << 25,
        }
        "cl_qcom_ext_host_ptr" { CL_MEM_EXT_HOST_PTR_QCOM = 1 << 29, }
    }

    /// Bits of `cl_command_queue_properties`.
    ADDED_QUEUE_FLAGS: u64 {
        "cl_intel_exec_by_local_thread" { CL_QUEUE_THREAD_LOCAL_EXEC_ENABLE_INTEL = 1 << 31, }
        "cl_intel_queue_no_sync_operations" { CL_QUEUE_NO_SYNC_OPERATIONS_INTEL = 1 << 29, }
        "cl_qcom_recordable_queues" { CL_QUEUE_RECORDABLE_QCOM = 1 << 30, }
    }

    /// Values of `cl_mem_object_type`.
    ADDED_MEM_TYPES: u32 {
        "cl_qcom_accelerated_image_ops" { CL_MEM_OBJECT_WEIGHT_IMAGE_QCOM = 0x4110, }
    }

    /// Values of `cl_channel_order` and of `cl_channel_type`.
    ADDED_CHANNELS: u32 {
        "cl_khr_gl_depth_images" {
            CL_DEPTH_STENCIL = 0x10BE,
            CL_UNORM_INT24 = 0x10DF,
        }
        "cl_ext_image_raw10_raw12" {
            CL_UNSIGNED_INT_RAW10_EXT = 0x10E3,
            CL_UNSIGNED_INT_RAW12_EXT = 0x10E4,
        }
        "cl_ext_image_unorm_int_2_101010" { CL_UNORM_INT_2_101010_EXT = 0x10E5, }
        "cl_ext_image_unsigned_10x6_12x4_14x2" {
            CL_UNORM_INT10X6_EXT = 0x10E1,
            CL_UNSIGNED_INT10X6_EXT = 0x10E6,
            CL_UNSIGNED_INT12X4_EXT = 0x10E7,
            CL_UNSIGNED_INT14X2_EXT = 0x10E8,
            CL_UNORM_INT12X4_EXT = 0x10E9,
            CL_UNORM_INT14X2_EXT = 0x10EA,
        }
        "cl_img_yuv_image" {
            CL_NV21_IMG = 0x40D0,
            CL_YV12_IMG = 0x40D1,
        }
        "cl_intel_packed_yuv" {
            CL_YUYV_INTEL = 0x4076,
            CL_UYVY_INTEL = 0x4077,
            CL_YVYU_INTEL = 0x4078,
            CL_VYUY_INTEL = 0x4079,
        }
        "cl_intel_planar_yuv" { CL_NV12_INTEL = 0x410E, }
    }

    /// Values of `cl_kernel_exec_info`.
    ADDED_EXEC_INFO: u32 {
        "cl_ext_buffer_device_address" { CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT = 0x5002, }
        "cl_khr_unified_svm" { CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR = 0x11BB, }
        "cl_amd_device_attribute_query" {
            CL_KERNEL_EXEC_INFO_NEW_VCOP_AMD = 0x4120,
            CL_KERNEL_EXEC_INFO_PFPA_VCOP_AMD = 0x4121,
        }
        "cl_arm_scheduling_controls" {
            CL_KERNEL_EXEC_INFO_WORKGROUP_BATCH_SIZE_ARM = 0x41E5,
            CL_KERNEL_EXEC_INFO_WORKGROUP_BATCH_SIZE_MODIFIER_ARM = 0x41E6,
            CL_KERNEL_EXEC_INFO_WARP_COUNT_LIMIT_ARM = 0x41E8,
            CL_KERNEL_EXEC_INFO_COMPUTE_UNIT_MAX_QUEUED_BATCHES_ARM = 0x41F1,
        }
        "cl_intel_driver_diagnostics" {
            CL_KERNEL_EXEC_INFO_KERNEL_TYPE_INTEL = 0x1000C,
            CL_KERNEL_EXEC_INFO_THREAD_ARBITRATION_POLICY_INTEL = 0x10025,
        }
    }

    /// Keys of a context's properties.
    ADDED_CONTEXT_KEYS: u64 {
        "cl_khr_initialize_memory" { CL_CONTEXT_MEMORY_INITIALIZE_KHR = 0x2030, }
        "cl_khr_terminate_context" { CL_CONTEXT_TERMINATE_KHR = 0x2032, }
        "cl_amd_device_attribute_query" { CL_CONTEXT_OFFLINE_DEVICES_AMD = 0x403F, }
        "cl_arm_printf" {
            CL_PRINTF_CALLBACK_ARM = 0x40B0,
            CL_PRINTF_BUFFERSIZE_ARM = 0x40B1,
        }
        "cl_img_safety_mechanisms" { CL_CONTEXT_SAFETY_PROPERTIES_IMG = 0x40D9, }
        "cl_intel_driver_diagnostics" { CL_CONTEXT_SHOW_DIAGNOSTICS_INTEL = 0x4106, }
        "cl_intel_va_api_media_sharing" { CL_CONTEXT_VA_API_DISPLAY_INTEL = 0x4097, }
        "cl_qcom_extended_images" { CL_CONTEXT_ENABLE_EXTENDED_IMAGES_QCOM = 0x40AA, }
        "cl_qcom_perf_hint" { CL_CONTEXT_PERF_HINT_QCOM = 0x40C2, }
        "cl_qcom_priority_hint" { CL_CONTEXT_PRIORITY_HINT_QCOM = 0x40C9, }
    }

    /// Keys of a queue's properties.
    ADDED_QUEUE_KEYS: u64 {
        "cl_amd_device_attribute_query" {
            CL_QUEUE_REAL_TIME_COMPUTE_UNITS_AMD = 0x404F,
            CL_QUEUE_MEDIUM_PRIORITY_AMD = 0x4050,
        }
        "cl_arm_job_slot_selection" { CL_QUEUE_JOB_SLOT_ARM = 0x41E1, }
        "cl_arm_scheduling_controls" {
            CL_QUEUE_KERNEL_BATCHING_ARM = 0x41E7,
            CL_QUEUE_DEFERRED_FLUSH_ARM = 0x41EC,
            CL_QUEUE_COMPUTE_UNIT_LIMIT_ARM = 0x41F3,
        }
        "cl_img_scheduling_controls" {
            CL_COMMAND_QUEUE_SCHEDULING_WORK_GROUP_SCHEDULING_ALGORITHM_IMG = 0x4223,
            CL_COMMAND_QUEUE_SCHEDULING_WORK_GROUP_ARBITRATION_ALGORITHM_IMG = 0x4224,
            CL_COMMAND_QUEUE_SCHEDULING_WORK_GROUP_EXECUTE_COUNT_IMG = 0x422B,
        }
        "cl_intel_driver_diagnostics" {
            CL_QUEUE_MDAPI_PROPERTIES_INTEL = 0x425E,
            CL_QUEUE_MDAPI_CONFIGURATION_INTEL = 0x425F,
            CL_QUEUE_SLICE_COUNT_INTEL = 0x10021,
        }
    }

    /// Keys of the properties of buffers, images and Intel's unified shared memory.
    ADDED_MEMORY_KEYS: u64 {
        "cl_ext_buffer_device_address" { CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT = 0x5000, }
        "cl_khr_external_memory" {
            CL_MEM_DEVICE_HANDLE_LIST_KHR = 0x2051,
            CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR = 0x2060,
            CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR = 0x2067,
        }
        "cl_khr_external_memory_android_hardware_buffer" {
            CL_EXTERNAL_MEMORY_HANDLE_ANDROID_HARDWARE_BUFFER_KHR = 0x2070,
        }
        "cl_img_mem_properties" { CL_MEM_ALLOC_FLAGS_IMG = 0x40D7, }
        "cl_intel_driver_diagnostics" {
            CL_MEM_FLAGS = 0x1101,
            CL_MEM_ALLOC_FLAGS_INTEL = 0x4195,
            CL_MEM_DEVICE_ID_INTEL = 0x4219,
            CL_MEM_FLAGS_INTEL = 0x10001,
            CL_MEM_ALLOC_USE_HOST_PTR_INTEL = 0x1000F,
        }
        "cl_intel_mem_alloc_buffer_location" { CL_MEM_ALLOC_BUFFER_LOCATION_INTEL = 0x419E, }
        "cl_intel_mem_channel_property" { CL_MEM_CHANNEL_INTEL = 0x4213, }
    }
}
