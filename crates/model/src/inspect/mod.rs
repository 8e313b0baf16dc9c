//! Applies the rules to a call. Each function here runs before the driver sees the call, and a
//! second time if it is refused; `check.refused()` and `explain_by` guard what belongs to then.

mod arguments;
mod buffers;
mod builds;
mod command_buffers;
mod events;
mod features;
mod gl;
mod images;
mod late_failure;
mod launch;
mod leftovers;
mod programs;
mod queries;
mod queues;
mod refusals;
mod setup;
mod shortage;
mod svm;
mod usm;

pub use late_failure::has_watchdog;
pub use refusals::unexplained;
pub use shortage::{Inquiries, WORTH_A_LOOK, note_limits};

use crate::Check;
use crate::failures::Leftover;
use crate::kernel_memory::launch::Launch;
use crate::rules::general::property_list::{self, List};
use crate::rules::general::{bad_pointer::BadPointer, invalid_constant, negative_size};
use clwhy_api::param::Meaning;
use clwhy_api::status::CL_INVALID_VALUE;
use clwhy_api::{Address, Call, CallId, Effect, Handle};

pub fn call(check: &Check, call: Call) {
    use Call::*;
    match check.id.spec().effect {
        Effect::Retains | Effect::Releases => return,
        Effect::Answers => return queries::inspect(check),
        _ => {}
    }
    if !plain_arguments(check) || check.property_list().is_none() {
        return;
    }
    queues::host_side(check);
    events::waits(check);
    shortage::foresee(check);
    match call {
        clGetPlatformIDs(call) => setup::platforms(check, call),
        clGetDeviceIDs(call) => setup::devices(check, call),
        clCreateSubDevices(call) => setup::partition(check, call),
        clCreateContext(call) => setup::context(check, call.properties, None),
        clCreateContextFromType(call) => {
            setup::context(check, call.properties, Some(call.device_type))
        }
        clCreateCommandQueue(call) => queues::flags(check, call.properties),
        clCreateCommandQueueWithProperties(call) => queues::properties(check, call.properties),
        clSetCommandQueueProperty(call) => queues::change(check, call),
        clSetDefaultDeviceCommandQueue(call) => queues::set_default(check, call),

        clCreateBuffer(call) => buffers::create(check, call.flags, call.size, call.host_ptr),
        clCreateBufferWithProperties(call) => {
            buffers::create(check, call.flags, call.size, call.host_ptr)
        }
        clCreateBufferWithPropertiesINTEL(call) => {
            buffers::create(check, call.flags, call.size, call.host_ptr)
        }
        clCreateSubBuffer(call) => buffers::sub_buffer(check, call),
        clCreatePipe(call) => buffers::pipe(check, call),
        clEnqueueReadBuffer(_) | clEnqueueWriteBuffer(_) => {
            buffers::transfer(check, check.words.into())
        }
        clEnqueueReadBufferRect(_) | clEnqueueWriteBufferRect(_) => {
            buffers::rect_transfer(check, check.words.into())
        }
        clEnqueueCopyBuffer(call) => buffers::copy(check, call),
        clEnqueueCopyBufferRect(call) => buffers::rect_copy(check, call),
        clEnqueueFillBuffer(call) => buffers::fill(check, call),
        clEnqueueMapBuffer(call) => buffers::map(check, call),
        clEnqueueUnmapMemObject(call) => buffers::unmap(check, call),

        clCreateImage(call) => images::create(
            check,
            call.flags,
            call.image_format,
            call.image_desc,
            call.host_ptr,
        ),
        clCreateImageWithProperties(call) => images::create(
            check,
            call.flags,
            call.image_format,
            call.image_desc,
            call.host_ptr,
        ),
        clCreateImage2D(call) => images::create_2d(check, call),
        clCreateImage3D(call) => images::create_3d(check, call),
        clGetSupportedImageFormats(call) => images::list_formats(check, call),
        clEnqueueReadImage(_) | clEnqueueWriteImage(_) => {
            images::transfer(check, check.words.into())
        }
        clEnqueueCopyImage(call) => images::copy(check, call),
        clEnqueueCopyImageToBuffer(call) => images::to_buffer(check, call),
        clEnqueueCopyBufferToImage(call) => images::from_buffer(check, call),
        clEnqueueFillImage(call) => images::fill(check, call),
        clEnqueueMapImage(call) => images::map(check, call),
        clCreateSampler(call) => {
            images::sampler(check, call.normalized_coords, call.addressing_mode)
        }
        clCreateSamplerWithProperties(call) => images::sampler_with_properties(check, call),

        clSVMAlloc(call) => svm::allocate(check, call),
        clSVMFree(call) => svm::free(check, call),
        clEnqueueSVMMemcpy(call) => svm::copy(check, call),
        clEnqueueSVMMemFill(call) => svm::fill(check, call),
        clEnqueueSVMMap(call) => svm::map(check, call),
        clEnqueueSVMUnmap(call) => svm::access(check, "svm_ptr", call.svm_ptr, None),
        clEnqueueSVMFree(call) => svm::enqueue_free(check, call),
        clEnqueueSVMMigrateMem(call) => svm::migrate(check, call),
        clSetKernelExecInfo(call) => svm::exec_info(check, call),

        clHostMemAllocINTEL(call) => {
            usm::allocate(check, call.properties, call.size, call.alignment)
        }
        clDeviceMemAllocINTEL(call) => {
            usm::allocate(check, call.properties, call.size, call.alignment)
        }
        clSharedMemAllocINTEL(call) => {
            usm::allocate(check, call.properties, call.size, call.alignment)
        }
        clMemBlockingFreeINTEL(_) => svm::free(check, check.words.into()),
        clEnqueueMemsetINTEL(call) => svm::access(check, "dst_ptr", call.dst_ptr, Some(call.size)),
        clEnqueueMigrateMemINTEL(call) => usm::hint(check, call.ptr, call.size),
        clEnqueueMemAdviseINTEL(call) => usm::hint(check, call.ptr, call.size),

        clCreateFromGLBuffer(call) => gl::create(check, call.flags, call.bufobj),
        clCreateFromGLRenderbuffer(call) => gl::create(check, call.flags, call.renderbuffer),
        clCreateFromGLTexture(_) | clCreateFromGLTexture2D(_) | clCreateFromGLTexture3D(_) => {
            gl::texture(check, check.words.into())
        }
        clEnqueueAcquireGLObjects(_) | clEnqueueReleaseGLObjects(_) | clGetGLObjectInfo(_) => {
            gl::objects(check)
        }
        clCreateEventFromGLsyncKHR(call) => gl::fence(check, call),

        clCreateCommandBufferKHR(call) => command_buffers::create(check, call),
        clFinalizeCommandBufferKHR(call) => command_buffers::finalize(check, call),
        clEnqueueCommandBufferKHR(call) => command_buffers::enqueue(check, call),

        clCreateProgramWithSource(call) => programs::from_source(check, call),
        clCreateProgramWithBinary(call) => programs::from_binary(check, call),
        clCreateProgramWithIL(call) => programs::from_il(check, call.il, call.length),
        clCreateProgramWithBuiltInKernels(call) => programs::built_in(check, call),
        clBuildProgram(call) => builds::build(check, call.options),
        clCompileProgram(call) => builds::compile(check, call),
        clSetProgramSpecializationConstant(call) => programs::specialize(check, call),
        clLinkProgram(call) => builds::link(check, call),
        clCreateKernel(call) => programs::kernel(check, call),
        clCreateKernelsInProgram(call) => programs::all_kernels(check, call),
        clSetKernelArg(call) => arguments::set(check, call),
        clSetKernelArgSVMPointer(call) => arguments::set_svm(check, call),
        clEnqueueNDRangeKernel(call) => launch::nd_range(check, call),
        clEnqueueTask(call) => launch::task(check, call),
        clEnqueueNativeKernel(call) => launch::native(check, call),
        clGetKernelSuggestedLocalWorkSizeKHR(call) => launch::suggestion(check, call),

        clSetUserEventStatus(call) => events::set_status(check, call),
        clSetEventCallback(call) => events::callback(check, call),
        clEnqueueMarker(call) => check.pointer("event", call.event),
        clSetMemObjectDestructorCallback(call) => check.pointer("pfn_notify", call.pfn_notify),
        clSetContextDestructorCallback(call) => check.pointer("pfn_notify", call.pfn_notify),
        clSetProgramReleaseCallback(call) => check.pointer("pfn_notify", call.pfn_notify),
        clGetHostTimer(call) => check.pointer("host_timestamp", call.host_timestamp),
        clGetDeviceAndHostTimer(call) => check
            .pointer("device_timestamp", call.device_timestamp)
            .and(check.pointer("host_timestamp", call.host_timestamp)),
        _ if check.id.recorded().is_some() => command_buffers::record(check),
        _ => None,
    };
    features::certain(check);
}

/// The few faults that only show once the driver has accepted the call.
pub fn accepted(check: &Check) {
    if matches!(check.id, CallId::clBuildProgram | CallId::clCompileProgram) {
        builds::after_success(check);
    }
    if matches!(
        check.id,
        CallId::clEnqueueNDRangeKernel | CallId::clEnqueueTask
    ) {
        Launch::of(check, Handle(check.words[1])).and_then(Launch::accepted);
    }
}

/// What the call table alone says of numbers and constants. False if a size makes no sense, since
/// every other complaint about it would only distract.
fn plain_arguments(check: &Check) -> bool {
    let mut sensible = true;
    let params = check.id.spec().params;
    for (position, (&(name, meaning), &word)) in params.iter().zip(check.words).enumerate() {
        match meaning {
            Meaning::Size => sensible &= check.require(negative_size::check(|| name.into(), word)),
            Meaning::Enum(_) | Meaning::Flags(_)
                if check.refused_with(CL_INVALID_VALUE)
                    || !invalid_constant::may_be_of_extension(meaning, word) =>
            {
                check.require(invalid_constant::check_parameter(check.id, position, word));
            }
            _ => {}
        }
    }
    sensible
}

impl Check<'_> {
    /// The list of keys and values that the call takes, if it takes one.
    fn property_list(&self) -> Option<()> {
        match List::taken_by(self.id) {
            Some((list, position)) => self.keys(list, Address(self.words[position])),
            None => Some(()),
        }
    }

    fn keys(&self, list: List, properties: Address) -> Option<()> {
        if properties.is_null() {
            return Some(());
        }
        self.pointer("properties", properties)?;
        // With no device in sight, the extension may well be there.
        let offers = |name: &str| {
            self.devices()
                .map(|it| it.offers(name))
                .reduce(|a, b| a || b)
                != Some(false)
        };
        self.ensure(property_list::check_certain(
            list,
            self.host.properties(properties),
            offers,
        ))
    }

    /// For the calls whose last parameters before any status are `pfn_notify` and `user_data`.
    fn callback_data(&self) {
        let params = self.id.spec().params;
        let position = params.iter().position(|(name, _)| *name == "user_data");
        if position.is_some_and(|it| self.words[it] != 0 && self.words[it - 1] == 0) {
            self.raise(BadPointer::DataWithoutCallback);
        }
    }

    /// Requires a pointer that leads somewhere.
    fn pointer(&self, name: &str, pointer: Address) -> Option<()> {
        if self.host.read(pointer, &mut [0]) {
            return Some(());
        }
        if !(pointer.is_null() && self.follow_leftover(Leftover::NullPointer)) {
            self.raise(BadPointer::new(name, pointer));
        }
        None
    }

    /// Requires the host side of a transfer. Vendors let it be memory that only a device can read,
    /// so here only NULL and its neighbours are wrong before the driver says so.
    fn host_pointer(&self, name: &str, pointer: Address) -> Option<()> {
        const FIRST_PAGE: u64 = 4096;
        if pointer.0 < FIRST_PAGE || self.refused() {
            return self.pointer(name, pointer);
        }
        Some(())
    }

    /// Requires an origin or a region.
    fn triple(&self, name: &str, pointer: Address) -> Option<[u64; 3]> {
        self.pointer(name, pointer)?;
        let triple = self.host.triple(pointer)?;
        let sensible = |(index, size): (usize, &u64)| {
            self.require(negative_size::check(|| format!("{name}[{index}]"), *size))
        };
        triple.iter().enumerate().all(sensible).then_some(triple)
    }

    /// Goes on only if the rule holds.
    fn ensure(&self, verdict: Result<(), impl Into<crate::Fault>>) -> Option<()> {
        self.require(verdict).then_some(())
    }

    /// Goes on only if the driver has refused the call.
    fn after_refusal(&self) -> Option<()> {
        self.refused().then_some(())
    }
}
