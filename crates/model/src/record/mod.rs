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
use crate::state::objects::{Detail, Kernel, Object, Program, Queue};
use crate::state::setting::Setting;
use crate::track::{contents, holdings, races};
use crate::{Check, FindingId, Outcome, Site, lock};
use clwhy_api::param::Meaning;
use clwhy_api::queries::*;
use clwhy_api::{Address, Call, CallId, Effect, Handle, Kind};
use std::sync::Arc;

/// Changes that cannot wait for the driver's answer, because it may free an address that another
/// thread then gets, or run a callback. Returns whether the subject lost a reference.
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
    anticipate_specific(check);
    false
}

fn anticipate_specific(check: &Check) -> Option<()> {
    if commands::may_call_back(check) {
        check.model.callbacks.admit_others();
    }
    match check.call_in_line() {
        Call::clSVMFree(call) => memory::free_block(check, call.svm_pointer)?,
        Call::clMemBlockingFreeINTEL(call) => memory::blocking_free(check, call)?,
        Call::clSetUserEventStatus(call) => commands::before_user_event_set(check, call)?,
        Call::clSetEventCallback(_) => commands::callback(check)?,
        Call::clBuildProgram(call) => programs::begin_build(check, call.options, Vec::new()),
        Call::clCompileProgram(call) => programs::begin_compile(check, call),
        _ => {}
    }
    Some(())
}

pub fn success(check: &Check, outcome: Outcome) {
    let effect = check.id.spec().effect;
    if !matches!(effect, Effect::Retains | Effect::Releases) {
        holdings::used(check);
    }
    match effect {
        Effect::Retains => check.subject().into_iter().for_each(|it| it.retain()),
        Effect::Releases => _ = released(check),
        Effect::Answers => _ = learn_from_answer(check),
        _ => {
            commands::record(check, Address(outcome.returned));
            specific(check, Handle(outcome.returned));
            contents::after_success(check, outcome.returned);
        }
    }
}

/// The program has given up a reference, and perhaps its last.
#[inline]
pub fn released(check: &Check) -> Option<()> {
    let object = check.subject().filter(|it| !it.is_live())?;
    if object.was_argument() && matches!(object.kind(), Kind::Mem | Kind::Sampler) {
        object.context()?.recently_released.note(object, check.id);
    }
    (!object.is_held()).then_some(())?;
    match &object.detail {
        Detail::Memory(_) => races::released(check, object.typed()?),
        Detail::Event(event) => event.user_event.as_ref()?.note_release(check.site()),
        _ => {}
    }
    Some(())
}

fn specific(check: &Check, new: Handle) -> Option<()> {
    use Call::*;
    match check.call() {
        clGetPlatformIDs(call) => setup::platforms(check, call),
        clGetDeviceIDs(call) => {
            check.model.failures.note_start(Start::Underway);
            setup::devices(
                check,
                call.devices,
                call.num_entries,
                call.num_devices,
                None,
            );
        }
        clCreateSubDevices(call) => {
            let parent = Some(check.subject()?);
            setup::devices(
                check,
                call.out_devices,
                call.num_devices,
                call.num_devices_ret,
                parent,
            );
        }
        clCreateSubDevicesEXT(call) => {
            let parent = Some(check.subject()?);
            setup::devices(
                check,
                call.out_devices,
                call.num_entries,
                call.num_devices,
                parent,
            );
        }
        clCreateContext(_) | clCreateContextFromType(_) => {
            check.model.failures.note_start(Start::Made);
            setup::context(check, new);
        }
        clCreateCommandQueue(call) => setup::queue(check, new, call.device, call.properties),
        clCreateCommandQueueWithProperties(_) => {
            let properties = Address(check.words[2]);
            let flags = check
                .memory()
                .property(properties, CL_QUEUE_PROPERTIES.into());
            setup::queue(
                check,
                new,
                Handle(check.words[1]),
                flags.unwrap_or_default(),
            );
        }
        clSetCommandQueueProperty(call) => {
            *lock(&check.get::<Queue>(call.command_queue)?.flags) = None
        }

        clCreateBuffer(call) => memory::buffer(check, new, call.flags, call.size),
        clCreateBufferWithProperties(call) => memory::buffer(check, new, call.flags, call.size),
        clCreateSubBuffer(call) => memory::sub_buffer(check, new, call),
        clEnqueueMapBuffer(call) => memory::map_buffer(check, Address(new.0), call)?,
        clEnqueueMapImage(call) => memory::map_image(check, Address(new.0), call)?,
        clEnqueueUnmapMemObject(call) => memory::unmap(check, call)?,
        clSVMAlloc(call) => memory::svm_block(check, Address(new.0), call.size, call.flags)?,
        clHostMemAllocINTEL(call) => memory::svm_block(check, Address(new.0), call.size, 0)?,
        clDeviceMemAllocINTEL(call) => memory::svm_block(check, Address(new.0), call.size, 0)?,
        clSharedMemAllocINTEL(call) => memory::svm_block(check, Address(new.0), call.size, 0)?,
        clEnqueueSVMFree(call) => memory::svm_free(check, call)?,

        clCreateProgramWithSource(call) => programs::from_source(check, new, call),
        clLinkProgram(_) => programs::linked(check, new),
        clCreateKernel(call) => {
            programs::kernel(check, new, &check.memory().text(call.kernel_name))
        }
        clCreateKernelsInProgram(call) => programs::all_kernels(check, call),
        clCloneKernel(call) => programs::cloned_kernel(check, new, call.source_kernel),
        clSetKernelArg(call) => arguments::value(check, call),
        clSetKernelArgSVMPointer(call) => arguments::pointer(check, call),
        clSetKernelExecInfo(call) => arguments::exec_info(check, call),

        clCreateUserEvent(_) => commands::user_event(check, new),
        clSetUserEventStatus(call) => commands::user_event_set(check, call)?,
        clSetMemObjectDestructorCallback(call) => races::note_destructor(check.get(call.memobj)?),

        clCreateCommandBufferKHR(call) => command_buffers::created(check, new, call),
        clFinalizeCommandBufferKHR(_) => command_buffers::finalized(check)?,
        _ if check.id.recorded().is_some() => command_buffers::recorded(check)?,
        _ => match check.id.spec().effect {
            Effect::Creates(Kind::Mem) => memory::described_by_driver(check, new),
            Effect::Creates(Kind::Sampler) => create(check, new, Detail::Sampler),
            Effect::Creates(Kind::Program) => programs::without_source(check, new),
            Effect::Creates(Kind::Event) => commands::foreign_event(check, new),
            _ => {}
        },
    }
    Some(())
}

/// Adds an object that belongs to the call's subject: a context, a buffer or a program.
#[inline(always)]
fn create(check: &Check, handle: Handle, detail: Detail) {
    insert(
        check,
        handle,
        check.site(),
        check.subject().cloned(),
        detail,
    );
}

#[inline(always)]
fn insert(check: &Check, handle: Handle, born: Site, owner: Option<Arc<Object>>, detail: Detail) {
    if !handle.is_null() {
        check
            .model
            .objects
            .insert(check.cache, handle, born, owner, detail);
        holdings::look_for_growth(check);
    }
}

/// The queries that hand out an object or a binary, or tell of a command's end.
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

fn learn_from_answer(check: &Check) -> Option<()> {
    let position = check.id.spec().position(Meaning::QueryName)?;
    let (query, answer) = (
        check.words[position] as u32,
        Address(check.words[position + 2]),
    );
    if tells_of_end(query) {
        commands::event_answer(check, query, answer)?;
    } else if matches!(query, CL_CONTEXT_DEVICES | CL_PROGRAM_DEVICES) {
        check
            .context()?
            .detail
            .devices
            .iter()
            .for_each(|device| device.lend());
    } else if query == CL_PROGRAM_BINARIES {
        code::remember_binaries(check, answer);
    } else if answer_matters(query) {
        let handle = Handle(check.host.word(answer)?);
        check.object(handle)?.lend();
    }
    Some(())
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
    let left_in = |kind, variable: Address| {
        if let Some(word) = check.host.word(variable) {
            failures.record(Leftover::Handle(kind, Handle(word)), failure);
        }
    };
    let spec = check.id.spec();
    match spec.effect {
        Effect::Creates(kind) => failures.record(Leftover::Handle(kind, Handle::NULL), failure),
        Effect::Pointer => failures.record(Leftover::NullPointer, failure),
        _ => {}
    }
    let searches = matches!(check.id, CallId::clGetPlatformIDs | CallId::clGetDeviceIDs);
    if searches || spec.effect == Effect::Creates(Kind::Context) {
        failures.note_start(Start::Failed(root));
    }
    // A binding passes a variable of its own, or none, and leaves the program's object NULL.
    let event = spec
        .position(Meaning::EventOut)
        .map(|it| Address(check.words[it]));
    if let Some(event) = event.filter(|it| !it.is_null()) {
        left_in(Kind::Event, event);
        failures.record(Leftover::Handle(Kind::Event, Handle::NULL), failure);
    }
    let refuse_argument = |kernel, index| {
        if let Some(kernel) = check.get::<Kernel>(kernel) {
            kernel.set(index, Setting::Refused(root));
        }
    };
    match check.call() {
        Call::clGetPlatformIDs(call) => {
            left_in(Kind::Platform, call.platforms);
            failures.record(Leftover::Handle(Kind::Platform, Handle::NULL), failure);
        }
        Call::clGetDeviceIDs(call) => left_in(Kind::Device, call.devices),
        // PoCL returns a context that is good only for releasing, maybe at a dead one's address.
        Call::clCreateContextFromType(_) => failures.record(
            Leftover::Handle(Kind::Context, Handle(outcome.returned)),
            failure,
        ),
        Call::clCreateSubDevices(call) => left_in(Kind::Device, call.out_devices),
        Call::clCreateKernelsInProgram(call) => left_in(Kind::Kernel, call.kernels),
        Call::clSetKernelArg(call) => refuse_argument(call.kernel, call.arg_index),
        Call::clSetKernelArgSVMPointer(call) => refuse_argument(call.kernel, call.arg_index),
        Call::clBuildProgram(_) | Call::clCompileProgram(_) => {
            if let Some(program) = check.get::<Program>(Handle(check.words[0])) {
                program.fail(root);
            }
        }
        Call::clEnqueueUnmapMemObject(call) => {
            if let Some(memory) = check.get(call.memobj) {
                races::note_refused_unmap(memory, call.mapped_ptr);
            }
        }
        Call::clLinkProgram(_) => programs::failed_link(check, Handle(outcome.returned), root),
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
