//! The rules, by subject. Each is one file: its page, its fault, its check and its words.

pub mod arguments;
pub mod contents;
pub mod events;
pub mod extensions;
pub mod general;
pub mod handles;
pub mod host_memory;
pub mod images;
pub mod kernels;
pub mod launch;
pub mod memory;
pub mod order;
pub mod process;
pub mod programs;
pub mod queries;
pub mod resources;
pub mod setup;
pub mod sweep;

crate::fault::registry! {
    handles {
        null_handle::NullHandle,
        unknown_handle::UnknownHandle,
        released_object::ReleasedObject,
        wrong_handle_kind::WrongHandleKind,
        context_mismatch::ContextMismatch,
        device_not_in_context::DeviceNotInContext,
    }
    setup {
        platform_not_found::PlatformNotFound,
        device_not_found::DeviceNotFound,
        context_platform::ContextPlatform,
        context_failed::ContextFailed,
        queue_properties::QueueProperties,
        device_queue::DeviceQueue,
        device_partition::DevicePartition,
    }
    memory {
        memory_flags::MemoryFlags,
        host_pointer::HostPointer,
        allocation_too_large::AllocationTooLarge,
        wrong_memory_type::WrongMemoryType,
        sub_buffer_alignment::SubBufferAlignment,
        buffer_range::BufferRange,
        rect_pitch::RectPitch,
        rect_range::RectRange,
        copy_overlap::CopyOverlap,
        fill_pattern::FillPattern,
        host_access::HostAccess,
        map_overlap::MapOverlap,
        unmap_pointer::UnmapPointer,
        pipe_settings::PipeSettings,
        svm_pointer::SvmPointer,
        svm_allocation::SvmAllocation,
        svm_context::SvmContext,
        svm_range::SvmRange,
    }
    host_memory {
        host_overflow::HostOverflow,
        host_memory_freed::HostMemoryFreed,
        host_memory_changed::HostMemoryChanged,
        read_not_awaited::ReadNotAwaited,
        svm_freed::SvmFreed,
    }
    images {
        image_format::ImageFormat,
        image_format_unsupported::ImageFormatUnsupported,
        image_format_mismatch::ImageFormatMismatch,
        image_description::ImageDescription,
        image_size::ImageSize,
        image_pitch::ImagePitch,
        image_region::ImageRegion,
        sampler_mode::SamplerMode,
    }
    contents {
        unwritten_read::UnwrittenRead,
        unwritten_input::UnwrittenInput,
    }
    programs {
        build_failed::BuildFailed,
        build_options::BuildOptions,
        decimal_comma::DecimalComma,
        source_text::SourceText,
        bad_binary::BadBinary,
        spirv_module::SpirvModule,
        specialization::Specialization,
        program_not_built::ProgramNotBuilt,
        program_state::ProgramState,
        kernel_name::KernelName,
    }
    arguments {
        argument_index::ArgumentIndex,
        argument_size::ArgumentSize,
        argument_kind::ArgumentKind,
        argument_address::ArgumentAddress,
        image_access::ImageAccess,
        buffer_access::BufferAccess,
        argument_unset::ArgumentUnset,
        argument_released::ArgumentReleased,
    }
    launch {
        work_dimensions::WorkDimensions,
        global_size::GlobalSize,
        uneven_groups::UnevenGroups,
        work_group_size::WorkGroupSize,
        required_group_size::RequiredGroupSize,
        argument_limit::ArgumentLimit,
        exec_info::ExecInfoSize,
        local_memory::LocalMemory,
        private_memory::PrivateMemory,
        constant_memory::ConstantMemory,
        kernel_stack::KernelStack,
        command_failed::CommandFailed,
        kernel_fault::KernelFault,
    }
    kernels {
        out_of_bounds::OutOfBounds,
        inner_array_index::InnerArrayIndex,
        null_access::NullAccess,
        misaligned_access::MisalignedAccess,
        read_only_write::ReadOnlyWrite,
        image_bounds::ImageBounds,
        image_function::ImageFunction,
        barrier_divergence::BarrierDivergence,
        work_item_race::WorkItemRace,
        unwritten_value::UnwrittenValue,
        guard_overwritten::GuardOverwritten,
        unchecked_kernel::UncheckedKernel,
    }
    resources {
        device_memory_full::DeviceMemoryFull,
        device_memory_taken::DeviceMemoryTaken,
        host_memory_full::HostMemoryFull,
        overcommitted::Overcommitted,
        watchdog::Watchdog,
        leak::Leak,
        left_at_exit::LeftAtExit,
    }
    events {
        wait_list::WaitList,
        user_event_status::UserEventStatus,
        failed_event::FailedEvent,
        unset_user_event::UnsetUserEvent,
        profiling_unavailable::ProfilingUnavailable,
    }
    order {
        command_race::CommandRace,
        still_mapped::StillMapped,
        never_unmapped::NeverUnmapped,
        unflushed_command::UnflushedCommand,
        kernel_thread_race::KernelThreadRace,
        long_wait::LongWait,
    }
    queries {
        query_size::QuerySize,
        query_name::QueryName,
        query_unavailable::QueryUnavailable,
        sub_group_input::SubGroupInput,
    }
    extensions {
        gl_sharing::GlSharing,
        command_buffer_setup::CommandBufferSetup,
        command_buffer_state::CommandBufferState,
        sync_point::SyncPoint,
        usm_allocation::UsmAllocation,
    }
    general {
        bad_pointer::BadPointer,
        negative_size::NegativeSize,
        zero_size::ZeroSize,
        list_count::ListCount,
        invalid_constant::InvalidConstant,
        property_list::PropertyList,
        unsupported_feature::UnsupportedFeature,
        unexplained_error::UnexplainedError,
        follows::Follows,
    }
    sweep {
        injected_failure::InjectedFailure,
        oom_crashed::OomCrashed,
        oom_hung::OomHung,
        oom_leaked::OomLeaked,
        oom_ignored::OomIgnored,
    }
    process {
        crash::Crash,
        stopped::Stopped,
        used_after_fork::UsedAfterFork,
        no_calls::NoCalls,
        incomplete_check::IncompleteCheck,
        partial_rehearsal::PartialRehearsal,
    }
}

/// What nearly every rule's file uses.
mod prelude {
    pub(crate) use crate::fault::{Rule, page};
    pub use crate::objects::Named;
    pub use crate::text::*;
    pub use crate::{Cause, Diagnosis, Site, Stance};
    pub use serde::{Deserialize, Serialize};
}
