//! Brings the model up to date with a call.

pub mod arguments;
pub mod code;
pub mod command_buffers;
pub mod commands;
pub mod memory;
pub mod polls;
pub mod programs;
pub mod setup;
pub mod waits;

use crate::state::call::tells_of_end;
use crate::state::failures::{Failure, Leftover, Start};
use crate::state::objects::{Detail, Kernel, MemoryAccess, Object, Program};
use crate::state::setting::Setting;
use crate::track::{contents, holdings, races};
use crate::{Check, FindingId, Outcome, lock};
use clwhy_api::param::Meaning;
use clwhy_api::queries::*;
use clwhy_api::{Address, Call, CallId, Effect, Handle, Kind};
use std::sync::Arc;

/// Changes that cannot wait for the driver's answer, because it may free an address that another
/// thread then gets, or run a callback. Returns whether the subject lost a reference.
#[inline]
pub fn anticipate(check: &Check) -> bool {
    if check.model.unjudged_polls.exist() {
        polls::judge(check);
    }
    waits::anticipate(check);
    if check.id.spec().effect == Effect::Releases {
        let serial = check.model.objects.latest_serial();
        let release = |it: &Arc<Object>| it.release(serial, || check.host.stack());
        return check.subject().is_some_and(release);
    }
    if commands::may_call_back(check) {
        check.model.callbacks.admit_others();
    }
    match check.call_in_line() {
        Call::clSVMFree(call) => memory::free_block(check, call.svm_pointer),
        Call::clMemBlockingFreeINTEL(call) => memory::blocking_free(check, call),
        Call::clSetUserEventStatus(call) => commands::before_user_event_set(check, call),
        Call::clSetEventCallback(call) if let Some(event) = check.get(call.event) => {
            commands::callback(check, event)
        }
        Call::clBuildProgram(call) => programs::begin_build(check, call.options, Vec::new()),
        Call::clCompileProgram(call) => programs::begin_compile(check, call),
        _ => {}
    }
    false
}

#[inline(always)]
pub fn success(check: &Check, accesses: &[MemoryAccess], outcome: Outcome) {
    let effect = check.id.spec().effect;
    if !matches!(effect, Effect::Retains | Effect::Releases) {
        holdings::used(check);
    }
    match effect {
        Effect::Retains => check.subject().into_iter().for_each(|it| it.retain()),
        Effect::Releases => released(check),
        Effect::Answers => learn_from_answer(check),
        _ if check.id == CallId::clEnqueueNDRangeKernel => commands::launch(check, accesses),
        _ => {
            commands::record(check, accesses, Address(outcome.returned));
            specific(check, Handle(outcome.returned));
            contents::after_success(check, outcome.returned);
        }
    }
}

/// The program has given up a reference, and perhaps its last.
#[inline]
pub fn released(check: &Check) {
    let Some(object) = check.subject().filter(|it| !it.is_live()) else {
        return;
    };
    if object.was_argument() && matches!(object.kind(), Kind::Mem | Kind::Sampler) {
        let Some(context) = object.context() else {
            return;
        };
        context.recently_released.note(object, check.id);
    }
    match &object.detail {
        _ if object.is_held() => {}
        _ if let Some(memory) = object.typed() => races::released(check, memory),
        Detail::Event(event) if let Some(it) = &event.user_event => it.note_release(check.site()),
        _ => {}
    }
}

fn specific(check: &Check, new: Handle) {
    use Call::*;
    let command_buffer = || check.subject()?.typed();
    match check.call_in_line() {
        clGetPlatformIDs(it) => setup::platforms(check, it),
        clGetDeviceIDs(it) => setup::devices(check, it.devices, it.num_entries, it.num_devices),
        clGetDeviceIDsFromVA_APIMediaAdapterINTEL(it) => {
            setup::devices(check, it.devices, it.num_entries, it.num_devices)
        }
        clCreateSubDevices(it) => {
            setup::sub_devices(check, it.out_devices, it.num_devices, it.num_devices_ret)
        }
        clCreateSubDevicesEXT(it) => {
            setup::sub_devices(check, it.out_devices, it.num_entries, it.num_devices)
        }
        clCreateContext(_) | clCreateContextFromType(_) => setup::context(check, new),
        clCreateCommandQueue(call) => setup::queue(check, new, call.device, call.properties),
        clCreateCommandQueueWithProperties(it) => {
            let flags = (check.memory()).property(it.properties, CL_QUEUE_PROPERTIES.into());
            setup::queue(check, new, it.device, flags.unwrap_or_default());
        }
        clSetCommandQueueProperty(_) if let Some(queue) = check.queue() => {
            *lock(&queue.flags) = None
        }

        clCreateBuffer(call) => memory::buffer(check, new, call.flags, call.size),
        clCreateBufferWithProperties(call) => {
            memory::buffer(check, new, check.memory_flags(), call.size)
        }
        clCreateSubBuffer(call) => memory::sub_buffer(check, new, call),
        clEnqueueMapBuffer(call) => memory::map_buffer(check, Address(new.0), call),
        clEnqueueMapImage(call) => memory::map_image(check, Address(new.0), call),
        clEnqueueUnmapMemObject(call) => memory::unmap(check, call),
        clSVMAlloc(call) => memory::svm_block(check, Address(new.0), call.size, call.flags),
        clHostMemAllocINTEL(call) => memory::svm_block(check, Address(new.0), call.size, 0),
        clDeviceMemAllocINTEL(call) => memory::svm_block(check, Address(new.0), call.size, 0),
        clSharedMemAllocINTEL(call) => memory::svm_block(check, Address(new.0), call.size, 0),
        clEnqueueSVMFree(call) => memory::svm_free(check, call),

        clCreateProgramWithSource(call) => programs::from_source(check, new, call),
        clLinkProgram(_) => programs::linked(check, new, None),
        clSetProgramSpecializationConstant(call) => programs::specialize(check, call),
        clCreateKernel(call) => {
            programs::kernel(check, new, &check.memory().text(call.kernel_name))
        }
        clCreateKernelsInProgram(call) => programs::all_kernels(check, call),
        clCloneKernel(call) => programs::cloned_kernel(check, new, call.source_kernel),
        clSetKernelArg(call) => arguments::value(check, call),
        clSetKernelArgSVMPointer(call) => arguments::pointer(check, call),
        clSetKernelExecInfo(call) => arguments::exec_info(check, call),

        clCreateUserEvent(_) => commands::user_event(check, new),
        clSetUserEventStatus(call) => commands::user_event_set(check, call),
        clSetMemObjectDestructorCallback(call) if let Some(memory) = check.get(call.memobj) => {
            races::note_destructor(memory)
        }

        clCreateCommandBufferKHR(call) => command_buffers::created(check, new, call),
        clFinalizeCommandBufferKHR(_) if let Some(buffer) = command_buffer() => {
            command_buffers::finalized(check, buffer)
        }
        _ if check.id.recorded().is_some() => {
            command_buffer().inspect(|it| command_buffers::recorded(check, *it));
        }
        _ => match check.id.spec().effect {
            Effect::Creates(Kind::Mem) => memory::described_by_driver(check, new),
            Effect::Creates(Kind::Sampler) => create(check, new, Detail::Sampler),
            Effect::Creates(Kind::Program) => programs::without_source(check, new),
            Effect::Creates(Kind::Event) => {
                // It stands for a fence of OpenGL or EGL.
                create(check, new, Detail::Event(Default::default()))
            }
            _ => {}
        },
    }
}

/// Adds an object that belongs to the call's subject: a context, a buffer or a program.
#[inline(always)]
fn create(check: &Check, handle: Handle, detail: Detail) {
    insert(check, handle, check.subject().cloned(), detail);
}

#[inline(always)]
fn insert(check: &Check, handle: Handle, owner: Option<Arc<Object>>, detail: Detail) {
    if !handle.is_null() {
        let (objects, born) = (&check.model.objects, check.site());
        objects.insert(check.cache, handle, born, owner, detail);
        holdings::look_for_growth(check);
    }
}

/// The queries that hand out an object, an address or a binary, or tell of a command's end.
#[inline]
pub fn answer_matters(query: u32) -> bool {
    tells_of_end(query)
        || matches!(
            query,
            CL_DEVICE_PLATFORM
                | CL_DEVICE_PARENT_DEVICE
                | CL_QUEUE_CONTEXT
                | CL_QUEUE_DEVICE
                | CL_QUEUE_DEVICE_DEFAULT
                | CL_CONTEXT_DEVICES
                | CL_MEM_CONTEXT
                | CL_MEM_ASSOCIATED_MEMOBJECT
                | CL_MEM_DEVICE_ADDRESS_EXT
                | CL_IMAGE_BUFFER
                | CL_SAMPLER_CONTEXT
                | CL_PROGRAM_CONTEXT
                | CL_PROGRAM_DEVICES
                | CL_PROGRAM_BINARIES
                | CL_KERNEL_CONTEXT
                | CL_KERNEL_PROGRAM
                | CL_EVENT_CONTEXT
                | CL_EVENT_COMMAND_QUEUE
                | CL_COMMAND_BUFFER_QUEUES_KHR
                | CL_COMMAND_BUFFER_CONTEXT_KHR
        )
}

fn learn_from_answer(check: &Check) {
    let Some(position) = check.id.spec().position(Meaning::QueryName) else {
        return;
    };
    let answer = Address(check.words[position + 2]);
    match check.words[position] as u32 {
        query if tells_of_end(query) => commands::event_answer(check, query, answer),
        CL_CONTEXT_DEVICES | CL_PROGRAM_DEVICES => {
            let devices = check.context().map_or(&[][..], |it| &it.detail.devices);
            devices.iter().for_each(|device| device.lend());
        }
        CL_MEM_DEVICE_ADDRESS_EXT => _ = memory::device_address(check, answer),
        CL_PROGRAM_BINARIES => code::remember_binaries(check, answer),
        query if answer_matters(query) => {
            let word = check.host.word(answer);
            word.and_then(|it| check.object(Handle(it)))
                .inspect(|it| it.lend());
        }
        _ => {}
    }
}

/// Notes what the refused call left in the program's variables, and what it left undone.
pub fn failure(check: &Check, outcome: Outcome, root: FindingId) {
    contents::after_refusal(check);
    let failures = &check.model.failures;
    let failure = Failure {
        cause: root,
        site: check.site(),
        serial: check.model.objects.latest_serial(),
    };
    let left = |kind, handle| failures.record(Leftover::Handle(kind, handle), failure);
    let left_in = |kind, variable: Address| {
        if let Some(word) = check.host.word(variable) {
            left(kind, Handle(word));
        }
    };
    let spec = check.id.spec();
    match spec.effect {
        Effect::Creates(kind) => left(kind, Handle::NULL),
        Effect::Pointer => failures.record(Leftover::NullPointer, failure),
        _ => {}
    }
    let searches = matches!(check.id, CallId::clGetPlatformIDs | CallId::clGetDeviceIDs);
    if searches || spec.effect == Effect::Creates(Kind::Context) {
        failures.note_start(Start::Failed(root));
    }
    // A binding passes a variable of its own, or none, and leaves the program's object NULL.
    let event = check.argument(Meaning::EventOut).map(Address);
    if let Some(event) = event.filter(|it| !it.is_null()) {
        left_in(Kind::Event, event);
        left(Kind::Event, Handle::NULL);
    }
    let refuse_argument = |kernel, index| {
        if let Some(kernel) = check.get::<Kernel>(kernel) {
            kernel.set(index, Setting::Refused(root));
        }
    };
    match check.call() {
        Call::clGetPlatformIDs(call) => {
            left_in(Kind::Platform, call.platforms);
            left(Kind::Platform, Handle::NULL);
        }
        Call::clGetDeviceIDs(call) => left_in(Kind::Device, call.devices),
        // PoCL returns a context that is good only for releasing, maybe at a dead one's address.
        Call::clCreateContextFromType(_) => left(Kind::Context, Handle(outcome.returned)),
        Call::clCreateSubDevices(call) => left_in(Kind::Device, call.out_devices),
        Call::clCreateKernelsInProgram(call) => left_in(Kind::Kernel, call.kernels),
        Call::clSetKernelArg(call) => refuse_argument(call.kernel, call.arg_index),
        Call::clSetKernelArgSVMPointer(call) => refuse_argument(call.kernel, call.arg_index),
        Call::clBuildProgram(_) | Call::clCompileProgram(_) => {
            (check.get::<Program>(Handle(check.words[0]))).inspect(|it| it.fail(root));
        }
        Call::clEnqueueUnmapMemObject(call) if let Some(memory) = check.get(call.memobj) => {
            races::note_refused_unmap(memory, call.mapped_ptr)
        }
        Call::clLinkProgram(_) => programs::linked(check, Handle(outcome.returned), Some(root)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use clwhy_api::{Answer, queries};

    #[test]
    fn every_query_that_hands_out_an_object_is_watched() {
        for query in queries::ALL {
            if let Answer::Object(_) = query.answer {
                assert!(super::answer_matters(query.code), "{}", query.name);
            }
        }
    }
}
