//! Applies the rules to a call. Each function here runs before the driver sees the call, and a
//! second time if it is refused; `check.refused()` and `explain_by` guard what belongs to then.

mod arguments;
mod buffers;
mod builds;
mod command_buffers;
mod common;
mod events;
mod gl;
mod images;
mod late_failure;
mod launch;
mod programs;
mod queries;
mod queues;
mod refusals;
mod setup;
mod shortage;
mod svm;

pub use late_failure::has_watchdog;
pub use refusals::unexplained;

use crate::check::{Check, Stop};
use crate::kernel_memory::LaunchMemory;
use crate::rules::events::failed_event;
use crate::rules::general::unsupported_feature;
use crate::rules::images::sampler_mode;
use crate::rules::memory::buffer_range::Verb::{Reads, Writes};
use crate::rules::setup::device_queue;
use clwhy_api::status::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use clwhy_api::{Call, CallId, Effect, Handle};

pub fn call(check: &Check) {
    use Call::*;
    let effect = check.id.spec().effect;
    if effect == Effect::Answers {
        check.require(queries::explain(check));
    }
    if matches!(effect, Effect::Answers | Effect::Retains | Effect::Releases)
        || !check.require(common::plain_arguments(check))
    {
        return;
    }
    if let Some(queue) = check.queue() {
        check.require(device_queue::check(queue));
    }
    if check.refused_with(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
        check.require(failed_event::check(&check.awaited()));
    }
    shortage::foresee(check);
    let checked = match check.call_in_line() {
        clGetPlatformIDs(it) => setup::platforms(check, it),
        clGetDeviceIDs(it) => setup::devices(check, it),
        clCreateSubDevices(it) => setup::partition(check, it),
        clCreateContext(it) => setup::context(check, it.properties, None),
        clCreateContextFromType(it) => setup::context(check, it.properties, Some(it.device_type)),
        clCreateCommandQueue(it) => queues::flags(check, it.properties),
        clCreateCommandQueueWithProperties(it) => queues::properties(check, it.properties),
        clSetCommandQueueProperty(it) if it.enable => queues::flags(check, it.properties),
        clSetDefaultDeviceCommandQueue(it) => queues::set_default(check, it),

        clCreateBuffer(it) => buffers::create(check, it.flags, it.size, it.host_ptr),
        clCreateBufferWithProperties(it) => buffers::create(check, it.flags, it.size, it.host_ptr),
        clCreateBufferWithPropertiesINTEL(it) => {
            buffers::create(check, it.flags, it.size, it.host_ptr)
        }
        clCreateSubBuffer(it) => buffers::sub_buffer(check, it),
        clCreatePipe(it) => buffers::pipe(check, it),
        clEnqueueReadBuffer(it) => buffers::transfer(check, Reads, it),
        clEnqueueWriteBuffer(_) => buffers::transfer(check, Writes, check.words.into()),
        clEnqueueReadBufferRect(it) => buffers::rect_transfer(check, Reads, it),
        clEnqueueWriteBufferRect(_) => buffers::rect_transfer(check, Writes, check.words.into()),
        clEnqueueCopyBuffer(it) => buffers::copy(check, it),
        clEnqueueCopyBufferRect(it) => buffers::rect_copy(check, it),
        clEnqueueFillBuffer(it) => buffers::fill(check, it),
        clEnqueueMapBuffer(it) => buffers::map(check, it),
        clEnqueueUnmapMemObject(it) => buffers::unmap(check, it),

        clCreateImage(it) => {
            images::create(check, it.flags, it.image_format, it.image_desc, it.host_ptr)
        }
        clCreateImageWithProperties(it) => {
            images::create(check, it.flags, it.image_format, it.image_desc, it.host_ptr)
        }
        clCreateImage2D(it) => images::create_2d(check, it),
        clCreateImage3D(it) => images::create_3d(check, it),
        clGetSupportedImageFormats(it) => images::list_formats(check, it),
        clEnqueueReadImage(it) => images::transfer(check, Reads, it),
        clEnqueueWriteImage(_) => images::transfer(check, Writes, check.words.into()),
        clEnqueueCopyImage(it) => images::copy(check, it),
        clEnqueueCopyImageToBuffer(it) => images::to_buffer(check, it),
        clEnqueueCopyBufferToImage(it) => images::from_buffer(check, it),
        clEnqueueFillImage(it) => images::fill(check, it),
        clEnqueueMapImage(it) => images::map(check, it),
        clCreateSampler(it) => {
            sampler_mode::check(it.normalized_coords, it.addressing_mode).map_err(Stop::from)
        }
        clCreateSamplerWithProperties(it) => images::sampler(check, it.sampler_properties),

        clSVMAlloc(it) => svm::allocate(check, it),
        clSVMFree(it) => svm::free(check, it),
        clEnqueueSVMMemcpy(it) => svm::copy(check, it),
        clEnqueueSVMMemFill(it) => svm::fill(check, it),
        clEnqueueSVMMap(it) => svm::map(check, it),
        clEnqueueSVMUnmap(it) => svm::access(check, "svm_ptr", it.svm_ptr, None),
        clEnqueueSVMFree(it) => svm::enqueue_free(check, it),
        clEnqueueSVMMigrateMem(it) => svm::migrate(check, it),
        clSetKernelExecInfo(it) => svm::exec_info(check, it),

        clHostMemAllocINTEL(it) => svm::allocate_usm(check, it.properties, it.size, it.alignment),
        clDeviceMemAllocINTEL(it) => svm::allocate_usm(check, it.properties, it.size, it.alignment),
        clSharedMemAllocINTEL(it) => svm::allocate_usm(check, it.properties, it.size, it.alignment),
        clMemBlockingFreeINTEL(_) => svm::free(check, check.words.into()),
        clEnqueueMemsetINTEL(it) => svm::access(check, "dst_ptr", it.dst_ptr, Some(it.size)),
        clEnqueueMigrateMemINTEL(it) => svm::hint(check, it.ptr, it.size),
        clEnqueueMemAdviseINTEL(it) => svm::hint(check, it.ptr, it.size),

        clCreateFromGLBuffer(it) => gl::create(check, it.flags, "bufobj", it.bufobj),
        clCreateFromGLRenderbuffer(it) => {
            gl::create(check, it.flags, "renderbuffer", it.renderbuffer)
        }
        clCreateFromGLTexture(_) | clCreateFromGLTexture2D(_) | clCreateFromGLTexture3D(_) => {
            gl::texture(check, check.words.into())
        }
        clEnqueueAcquireGLObjects(_) | clEnqueueReleaseGLObjects(_) | clGetGLObjectInfo(_) => {
            gl::objects(check)
        }
        clCreateEventFromGLsyncKHR(it) => gl::fence(check, it),

        clCreateCommandBufferKHR(it) => command_buffers::create(check, it),
        clFinalizeCommandBufferKHR(it) => command_buffers::finalize(check, it),
        clEnqueueCommandBufferKHR(it) => command_buffers::enqueue(check, it),

        clCreateProgramWithSource(it) => programs::from_source(check, it),
        clCreateProgramWithBinary(it) => programs::from_binary(check, it),
        clCreateProgramWithIL(it) => programs::from_il(check, it.il, it.length),
        clCreateProgramWithBuiltInKernels(it) => programs::built_in(check, it),
        clBuildProgram(it) => builds::build(check, it.options),
        clCompileProgram(it) => builds::compile(check, it),
        clSetProgramSpecializationConstant(it) => programs::specialize(check, it),
        clLinkProgram(it) => builds::link(check, it),
        clCreateKernel(it) => programs::kernel(check, it),
        clCreateKernelsInProgram(it) => programs::all_kernels(check, it),
        clSetKernelArg(it) => arguments::set(check, it),
        clSetKernelArgSVMPointer(it) => arguments::set_svm(check, it),
        clEnqueueNDRangeKernel(it) => launch::nd_range(check, it),
        clEnqueueTask(it) => launch::task(check, it),
        clEnqueueNativeKernel(it) => launch::native(check, it),
        clGetKernelSuggestedLocalWorkSize(it) => launch::suggestion(check, it),

        clSetUserEventStatus(it) => events::set_status(check, it),
        clSetEventCallback(it) => events::callback(check, it),
        clEnqueueMarker(it) => common::pointer(check, "event", it.event),
        clSetMemObjectDestructorCallback(it) => common::pointer(check, "pfn_notify", it.pfn_notify),
        clSetContextDestructorCallback(it) => common::pointer(check, "pfn_notify", it.pfn_notify),
        clSetProgramReleaseCallback(it) => common::pointer(check, "pfn_notify", it.pfn_notify),
        clGetHostTimer(it) => common::pointer(check, "host_timestamp", it.host_timestamp),
        clGetDeviceAndHostTimer(it) => {
            check.require(common::pointer(
                check,
                "device_timestamp",
                it.device_timestamp,
            ));
            common::pointer(check, "host_timestamp", it.host_timestamp)
        }
        _ if check.id.recorded().is_some() => command_buffers::record(check),
        _ => Ok(()),
    };
    check.require(checked);
    let lacks = |device| unsupported_feature::surely_lacks(check.called, device);
    if check.devices().any(lacks) && !check.found_fault() {
        check.require(common::on_any_device(check, |it| {
            unsupported_feature::check_certain(check.called, it)
        }));
    }
}

/// The few faults that only show once the driver has accepted the call.
#[inline]
pub fn accepted(check: &Check) {
    if matches!(check.id, CallId::clBuildProgram | CallId::clCompileProgram) {
        check.require(builds::accepted(check));
    }
    if matches!(
        check.id,
        CallId::clEnqueueNDRangeKernel | CallId::clEnqueueTask
    ) {
        LaunchMemory::of(check, Handle(check.words[1])).inspect(|it| it.accepted());
    }
}
