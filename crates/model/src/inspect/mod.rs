//! Applies the rules to a call. Each function here runs before the driver sees the call, and a
//! second time if it is refused; `check.refused()` and `explain_by` guard what belongs to then.

mod arguments;
mod buffers;
mod builds;
mod command_buffers;
mod common;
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

use crate::Check;
use crate::kernel_memory::LaunchMemory;
use clwhy_api::{Call, CallId, Effect, Handle};

pub fn call(check: &Check, call: Call) {
    use Call::*;
    match check.id.spec().effect {
        Effect::Retains | Effect::Releases => return,
        Effect::Answers => return queries::inspect(check),
        _ => {}
    }
    if !common::plain_arguments(check) || common::property_list(check).is_none() {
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
        clEnqueueMarker(call) => common::pointer(check, "event", call.event),
        clSetMemObjectDestructorCallback(call) => {
            common::pointer(check, "pfn_notify", call.pfn_notify)
        }
        clSetContextDestructorCallback(call) => {
            common::pointer(check, "pfn_notify", call.pfn_notify)
        }
        clSetProgramReleaseCallback(call) => common::pointer(check, "pfn_notify", call.pfn_notify),
        clGetHostTimer(call) => common::pointer(check, "host_timestamp", call.host_timestamp),
        clGetDeviceAndHostTimer(call) => {
            common::pointer(check, "device_timestamp", call.device_timestamp).and(common::pointer(
                check,
                "host_timestamp",
                call.host_timestamp,
            ))
        }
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
        LaunchMemory::of(check, Handle(check.words[1])).and_then(LaunchMemory::accepted);
    }
}
