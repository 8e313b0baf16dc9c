//! Applies the rules to a call. Each function here runs before the driver sees the call, and a
//! second time if it is refused; `check.refused()` and `explain_by` guard what belongs to then.

mod arguments;
mod buffers;
mod builds;
mod events;
mod images;
mod late_failure;
mod launch;
mod programs;
mod queries;
mod refusals;
mod setup;
mod shortage;
mod svm;

pub use refusals::unexplained;
pub use shortage::Inquiries;

use crate::Check;
use crate::failures::Leftover;
use crate::rules::general::{bad_pointer::BadPointer, invalid_constant, negative_size};
use clwhy_api::param::Meaning;
use clwhy_api::status::CL_INVALID_VALUE;
use clwhy_api::{Address, Call, CallId, Effect};

pub fn call(check: &Check, call: Call) {
    use Call::*;
    match check.id.spec().effect {
        Effect::Retains | Effect::Releases => return,
        Effect::Answers => return queries::inspect(check),
        _ => {}
    }
    if !plain_arguments(check) {
        return;
    }
    events::waits(check);
    match call {
        clGetPlatformIDs(call) => setup::platforms(check, call),
        clGetDeviceIDs(call) => setup::devices(check, call),
        clCreateSubDevices(call) => setup::partition(check, call),
        clCreateContext(call) => setup::context(check, call.properties, None),
        clCreateContextFromType(call) => {
            setup::context(check, call.properties, Some(call.device_type))
        }
        clCreateCommandQueue(call) => setup::queue_flags(check, call.device, call.properties),
        clCreateCommandQueueWithProperties(call) => {
            setup::queue(check, call.device, call.properties)
        }

        clCreateBuffer(call) => buffers::create(check, call.flags, call.size, call.host_ptr),
        clCreateBufferWithProperties(call) => buffers::create_with_properties(check, call),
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
        clEnqueueSVMFree(call) => svm::free_in_turn(check, call),
        clSVMFree(call) => svm::free(check, call),
        clEnqueueSVMMemcpy(call) => svm::copy(check, call),
        clEnqueueSVMMemFill(call) => svm::fill(check, call),
        clEnqueueSVMMap(call) => svm::map(check, call),
        clEnqueueSVMUnmap(call) => svm::access(check, "svm_ptr", call.svm_ptr, None),

        clCreateProgramWithSource(call) => programs::from_source(check, call),
        clCreateProgramWithBinary(call) => programs::from_binary(check, call),
        clCreateProgramWithIL(call) => programs::from_il(check, call.il, call.length),
        clCreateProgramWithBuiltInKernels(call) => programs::built_in(check, call),
        clBuildProgram(call) => builds::build(check, call.options),
        clCompileProgram(call) => builds::build(check, call.options),
        clLinkProgram(call) => builds::link(check, call),
        clCreateKernel(call) => programs::kernel(check, call),
        clCreateKernelsInProgram(call) => programs::all_kernels(check, call),
        clSetKernelArg(call) => arguments::set(check, call),
        clSetKernelArgSVMPointer(call) => arguments::set_svm(check, call),
        clEnqueueNDRangeKernel(call) => launch::nd_range(check, call),
        clEnqueueTask(call) => launch::task(check, call),

        clSetUserEventStatus(call) => events::set_status(check, call),
        clSetEventCallback(call) => events::callback(check, call),
        clEnqueueMarker(call) => check.pointer("event", call.event),
        clEnqueueNativeKernel(call) => check.pointer("user_func", call.user_func),
        clSetMemObjectDestructorCallback(call) => check.pointer("pfn_notify", call.pfn_notify),
        clSetContextDestructorCallback(call) => check.pointer("pfn_notify", call.pfn_notify),
        clSetProgramReleaseCallback(call) => check.pointer("pfn_notify", call.pfn_notify),
        clGetHostTimer(call) => check.pointer("host_timestamp", call.host_timestamp),
        clGetDeviceAndHostTimer(call) => check
            .pointer("device_timestamp", call.device_timestamp)
            .and(check.pointer("host_timestamp", call.host_timestamp)),
        _ => None,
    };
}

/// The few faults that only show once the driver has accepted the call.
pub fn accepted(check: &Check) {
    if matches!(check.id, CallId::clBuildProgram | CallId::clCompileProgram) {
        builds::after_success(check);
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
            Meaning::Enum(_) | Meaning::Flags(_) if check.refused() => {
                check.require(invalid_constant::check_parameter(check.id, position, word));
            }
            Meaning::Enum(_) if !invalid_constant::may_be_of_extension(word) => {
                check.require(invalid_constant::check_parameter(check.id, position, word));
            }
            Meaning::Pointer if name == "user_data" && word != 0 => {
                let callback = Address(check.words[position - 1]);
                if callback.is_null() && check.refused_with(CL_INVALID_VALUE) {
                    check.raise(BadPointer::DataWithoutCallback);
                }
            }
            _ => {}
        }
    }
    sensible
}

impl Check<'_> {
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
