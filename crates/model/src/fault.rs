//! Every rule's fault as one type, which is what crosses to the clwhy process.

use crate::rule::Rule;
use crate::{ArgumentUse, Diagnosis, FaultClass, Page, rules};
use serde::{Deserialize, Serialize};

macro_rules! register {
    ($($subject:ident::$module:ident::$rule:ident,)*) => {
        /// A broken rule.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub enum Fault {
            $($rule(Box<rules::$subject::$module::$rule>),)*
        }

        $(impl From<rules::$subject::$module::$rule> for Fault {
            #[cold]
            fn from(fault: rules::$subject::$module::$rule) -> Self {
                Self::$rule(Box::new(fault))
            }
        })*

        impl Fault {
            pub fn page(&self) -> &'static Page {
                match self { $(Self::$rule(_) => &rules::$subject::$module::PAGE,)* }
            }

            pub fn describe(&self) -> Diagnosis {
                match self { $(Self::$rule(fault) => Rule::describe(&**fault).completed(),)* }
            }

            pub fn class(&self) -> FaultClass {
                match self { $(Self::$rule(fault) => Rule::class(&**fault),)* }
            }

            pub fn verdict(&self) -> Option<FaultClass> {
                match self { $(Self::$rule(fault) => Rule::verdict(&**fault),)* }
            }

            fn rule_key(&self) -> u64 {
                match self { $(Self::$rule(fault) => Rule::key(&**fault),)* }
            }

            pub fn uses(&mut self) -> Vec<&mut ArgumentUse> {
                match self {
                    $(Self::$rule(fault) => Rule::uses(&mut **fault),)*
                }
            }
        }

        pub static PAGES: &[&Page] = &[$(&rules::$subject::$module::PAGE,)*];
    };
}

impl Fault {
    /// Whether it is about a command that the cleanup after a failure may have left unfinished.
    pub fn may_follow_cleanup(&self) -> bool {
        use Fault::*;
        let is_unfinished = matches!(
            self,
            HostMemoryFreed(_)
                | HostMemoryChanged(_)
                | ReadNotAwaited(_)
                | SvmFreed(_)
                | NeverUnmapped(_)
        );
        is_unfinished && self.class() != FaultClass::Harmless
    }

    pub fn of_lint(lint: &clwhy_launch::lint::Lint) -> Option<Self> {
        use rules::source::*;
        (compiler_warning::check(lint).map(Self::from))
            .or_else(|| conditional_barrier::check(lint).map(Self::from))
            .or_else(|| constant_index::check(lint).map(Self::from))
            .or_else(|| unset_variable::check(lint).map(Self::from))
    }

    /// Of one that is about a NaN or an infinity.
    pub fn journey(&self) -> Option<&rules::kernels::non_finite::Journey> {
        match self {
            Self::FirstNan(it) => Some(&it.0.first.numbers),
            Self::FirstInfinity(it) => Some(&it.0.first.numbers),
            _ => None,
        }
    }

    /// Faults with the same identity at the same site are one finding.
    pub fn identity(&self) -> (&'static str, u64) {
        (self.page().name, self.rule_key())
    }
}

register! {
    arguments::argument_address::ArgumentAddress,
    arguments::argument_index::ArgumentIndex,
    arguments::argument_kind::ArgumentKind,
    arguments::argument_released::ArgumentReleased,
    arguments::argument_size::ArgumentSize,
    arguments::argument_type::ArgumentType,
    arguments::argument_unset::ArgumentUnset,
    arguments::buffer_access::BufferAccess,
    arguments::element_type::ElementType,
    arguments::image_access::ImageAccess,
    contents::unwritten_input::UnwrittenInput,
    contents::unwritten_read::UnwrittenRead,
    events::failed_event::FailedEvent,
    events::profiling_unavailable::ProfilingUnavailable,
    events::unset_user_event::UnsetUserEvent,
    events::user_event_status::UserEventStatus,
    events::wait_list::WaitList,
    extensions::command_buffer_setup::CommandBufferSetup,
    extensions::command_buffer_state::CommandBufferState,
    extensions::gl_sharing::GlSharing,
    extensions::sync_point::SyncPoint,
    extensions::usm_allocation::UsmAllocation,
    general::bad_pointer::BadPointer,
    general::follows::Follows,
    general::invalid_constant::InvalidConstant,
    general::list_count::ListCount,
    general::negative_size::NegativeSize,
    general::property_list::PropertyList,
    general::unexplained_error::UnexplainedError,
    general::unsupported_feature::UnsupportedFeature,
    general::zero_size::ZeroSize,
    handles::context_mismatch::ContextMismatch,
    handles::device_not_in_context::DeviceNotInContext,
    handles::null_handle::NullHandle,
    handles::released_object::ReleasedObject,
    handles::unknown_handle::UnknownHandle,
    handles::wrong_handle_kind::WrongHandleKind,
    host_memory::host_memory_changed::HostMemoryChanged,
    host_memory::host_memory_freed::HostMemoryFreed,
    host_memory::host_overflow::HostOverflow,
    host_memory::read_not_awaited::ReadNotAwaited,
    host_memory::svm_freed::SvmFreed,
    images::image_description::ImageDescription,
    images::image_format::ImageFormat,
    images::image_format_mismatch::ImageFormatMismatch,
    images::image_format_unsupported::ImageFormatUnsupported,
    images::image_pitch::ImagePitch,
    images::image_region::ImageRegion,
    images::image_size::ImageSize,
    images::sampler_mode::SamplerMode,
    images::yuv_image::YuvImage,
    kernels::barrier_divergence::BarrierDivergence,
    kernels::conversion_range::ConversionRange,
    kernels::division_by_zero::DivisionByZero,
    kernels::first_infinity::FirstInfinity,
    kernels::first_nan::FirstNan,
    kernels::guard_overwritten::GuardOverwritten,
    kernels::image_bounds::ImageBounds,
    kernels::image_function::ImageFunction,
    kernels::inner_array_index::InnerArrayIndex,
    kernels::instrumented_kernel_differs::InstrumentedKernelDiffers,
    kernels::misaligned_access::MisalignedAccess,
    kernels::null_access::NullAccess,
    kernels::operand_range::OperandRange,
    kernels::out_of_bounds::OutOfBounds,
    kernels::read_only_write::ReadOnlyWrite,
    kernels::results_differ::ResultsDiffer,
    kernels::signed_overflow::SignedOverflow,
    kernels::unchecked_kernel::UncheckedKernel,
    kernels::unused_dimension::UnusedDimension,
    kernels::unwritten_output::UnwrittenOutput,
    kernels::unwritten_value::UnwrittenValue,
    kernels::work_item_race::WorkItemRace,
    launch::argument_limit::ArgumentLimit,
    launch::command_failed::CommandFailed,
    launch::constant_memory::ConstantMemory,
    launch::exec_info::ExecInfoSize,
    launch::global_size::GlobalSize,
    launch::kernel_fault::KernelFault,
    launch::kernel_stack::KernelStack,
    launch::local_memory::LocalMemory,
    launch::private_memory::PrivateMemory,
    launch::required_group_size::RequiredGroupSize,
    launch::uneven_groups::UnevenGroups,
    launch::work_dimensions::WorkDimensions,
    launch::work_group_size::WorkGroupSize,
    memory::aliased_memory::AliasedMemory,
    memory::allocation_too_large::AllocationTooLarge,
    memory::buffer_range::BufferRange,
    memory::copy_overlap::CopyOverlap,
    memory::fill_pattern::FillPattern,
    memory::host_access::HostAccess,
    memory::host_pointer::HostPointer,
    memory::limit_not_lifted::LimitNotLifted,
    memory::long_fill::LongFill,
    memory::map_overlap::MapOverlap,
    memory::memory_flags::MemoryFlags,
    memory::pipe_settings::PipeSettings,
    memory::rect_pitch::RectPitch,
    memory::rect_range::RectRange,
    memory::sub_buffer_alignment::SubBufferAlignment,
    memory::svm_allocation::SvmAllocation,
    memory::svm_context::SvmContext,
    memory::svm_pointer::SvmPointer,
    memory::svm_range::SvmRange,
    memory::unmap_pointer::UnmapPointer,
    memory::wrong_memory_type::WrongMemoryType,
    order::command_race::CommandRace,
    order::kernel_thread_race::KernelThreadRace,
    order::long_wait::LongWait,
    order::never_unmapped::NeverUnmapped,
    order::still_mapped::StillMapped,
    order::unflushed_command::UnflushedCommand,
    process::crash::Crash,
    process::incomplete_check::IncompleteCheck,
    process::no_calls::NoCalls,
    process::partial_rehearsal::PartialRehearsal,
    process::stopped::Stopped,
    process::used_after_fork::UsedAfterFork,
    programs::bad_binary::BadBinary,
    programs::build_failed::BuildFailed,
    programs::build_options::BuildOptions,
    programs::decimal_comma::DecimalComma,
    programs::kernel_name::KernelName,
    programs::missing_feature::MissingFeature,
    programs::program_not_built::ProgramNotBuilt,
    programs::program_state::ProgramState,
    programs::source_text::SourceText,
    programs::specialization::Specialization,
    programs::spirv_module::SpirvModule,
    queries::query_name::QueryName,
    queries::query_size::QuerySize,
    queries::query_unavailable::QueryUnavailable,
    queries::sub_group_input::SubGroupInput,
    resources::device_memory_full::DeviceMemoryFull,
    resources::device_memory_taken::DeviceMemoryTaken,
    resources::host_memory_full::HostMemoryFull,
    resources::leak::Leak,
    resources::left_at_exit::LeftAtExit,
    resources::overcommitted::Overcommitted,
    resources::watchdog::Watchdog,
    setup::context_failed::ContextFailed,
    setup::context_platform::ContextPlatform,
    setup::device_not_found::DeviceNotFound,
    setup::device_partition::DevicePartition,
    setup::device_queue::DeviceQueue,
    setup::platform_not_found::PlatformNotFound,
    setup::queue_properties::QueueProperties,
    source::compiler_warning::CompilerWarning,
    source::conditional_barrier::ConditionalBarrier,
    source::constant_index::ConstantIndex,
    source::unset_variable::UnsetVariable,
    sweep::injected_failure::InjectedFailure,
    sweep::oom_crashed::OomCrashed,
    sweep::oom_hung::OomHung,
    sweep::oom_ignored::OomIgnored,
    sweep::oom_leaked::OomLeaked,
}
