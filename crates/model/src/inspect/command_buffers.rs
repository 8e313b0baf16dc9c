//! Command buffers. A recorded command is also checked as the call that would enqueue it.

use super::{call, common};
use crate::rules::extensions::command_buffer_setup::CommandBufferSetup as Setup;
use crate::rules::extensions::command_buffer_state::CommandBufferState as State;
use crate::rules::extensions::sync_point;
use crate::rules::general::property_list::{self, List};
use crate::rules::general::{invalid_constant, list_count};
use crate::state::objects::{CommandBuffer, Object, Queue, Ref, Revision};
use crate::{Check, lock, operands};
use clwhy_api::constants::*;
use clwhy_api::queries::CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR;
use clwhy_api::status::*;
use clwhy_api::{CallId, args};

const MULTI_DEVICE: &str = "cl_khr_command_buffer_multi_device";
const MUTABLE_DISPATCH: &str = "cl_khr_command_buffer_mutable_dispatch";

fn offers(check: &Check, extension: &str) -> bool {
    check.devices().any(|device| device.offers(extension))
}

pub fn create(check: &Check, call: args::clCreateCommandBufferKHR) -> Option<()> {
    let queue = check.queue()?;
    if call.num_queues > 1 && !offers(check, MULTI_DEVICE) {
        return check.ensure(Err(Setup::QueueCount {
            given: call.num_queues,
            needed: 1,
        }));
    }
    let flags = check
        .memory()
        .property(call.properties, CL_COMMAND_BUFFER_FLAGS_KHR);
    match check.status()? {
        CL_INCOMPATIBLE_COMMAND_QUEUE_KHR if call.num_queues == 1 => unfit(check, queue),
        status @ (CL_INVALID_VALUE | CL_INVALID_PROPERTY) => {
            let flags = flags.filter(|flags| *flags != 0)?;
            check.ensure(invalid_constant::check_flags(
                "CL_COMMAND_BUFFER_FLAGS_KHR",
                &COMMAND_BUFFER_FLAGS,
                flags,
            ))?;
            let lacks_mutable =
                flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0 && !offers(check, MUTABLE_DISPATCH);
            (status == CL_INVALID_PROPERTY || lacks_mutable)
                .then(|| check.raise(Setup::FlagsNotOffered(flags)))
        }
        _ => None,
    }
}

fn unfit(check: &Check, queue: Ref<Queue>) -> Option<()> {
    let given = (*lock(&queue.flags))?;
    let device = check.ask(queue.device(check.host)?.handle);
    let required = device.number(CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR)?;
    (given != required).then(|| check.raise(Setup::QueueFlags { given, required }))
}

fn is_open(check: &Check, buffer: Ref<CommandBuffer>) -> Option<()> {
    let finalized = lock(&buffer.contents).finalized;
    check.ensure(finalized.map(State::Finalized).map_or(Ok(()), Err))
}

pub fn finalize(check: &Check, call: args::clFinalizeCommandBufferKHR) -> Option<()> {
    is_open(check, check.get::<CommandBuffer>(call.command_buffer)?)
}

pub fn record(check: &Check) -> Option<()> {
    let buffer = check.subject()?.typed::<CommandBuffer>()?;
    is_open(check, buffer)?;
    if check.words[1] != 0 && !offers(check, MULTI_DEVICE) {
        check.raise(Setup::NamesQueue);
    }
    let recording = operands::recording(check, buffer)?;
    let is_launch = check.id == CallId::clCommandNDRangeKernelKHR;
    let is_mutable = || is_launch && offers(check, MUTABLE_DISPATCH);
    if !recording.mutable_handle.is_null() && !is_mutable() {
        check.raise(Setup::MutableHandle);
    }
    let (count, list) = (recording.wait_count.into(), recording.wait_list);
    check.ensure(list_count::check_pair(
        "num_sync_points_in_wait_list",
        count,
        "sync_point_wait_list",
        list,
    ))?;
    for index in 0..count {
        let entry = list.offset(4 * index);
        common::pointer(check, "sync_point_wait_list", entry)?;
        let point = check.memory().uint(entry)?;
        let verdict = sync_point::check(index, point, &lock(&buffer.contents).sync_points);
        check.ensure(verdict)?;
    }
    // With several queues, the command's device is not that of the buffer's first.
    if buffer.queue_count == 1 {
        operands::as_enqueued(check, buffer, &recording, |check| call(check, check.call()));
    }
    (check.refused_with(CL_INVALID_VALUE) && !check.is_explained()).then_some(())?;
    let properties = check.memory().properties(recording.properties?);
    check.ensure(property_list::check_known(
        List::Command,
        properties,
        |name| offers(check, name),
    ))
}

pub fn enqueue(check: &Check, call: args::clEnqueueCommandBufferKHR) -> Option<()> {
    let buffer = check.get::<CommandBuffer>(call.command_buffer)?;
    let (finalized, latest_run) = {
        let contents = lock(&buffer.contents);
        (contents.finalized, contents.latest_run.clone())
    };
    check.ensure(
        finalized
            .ok_or_else(|| State::Recording(buffer.named()))
            .map(drop),
    )?;
    let (given, needed) = (call.num_queues, buffer.queue_count);
    if given != 0 && given != needed {
        return check.ensure(Err(Setup::QueueCount { given, needed }));
    }
    let own = buffer.object.owner_as::<Queue>()?;
    if let Some(queue) = check
        .operands
        .objects
        .first()
        .and_then(Object::typed::<Queue>)
    {
        substitute(check, queue, own)?;
    }
    // The program may have polled the buffer's state, so only the driver can say that it is pending.
    let is_exclusive = buffer.revision? < Revision::NO_PENDING_STATE
        && buffer.flags & CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR == 0;
    let run = latest_run.filter(|run| {
        is_exclusive && !run.has_ended() && check.refused_with(CL_INVALID_OPERATION)
    })?;
    check.ensure(Err(State::Pending(run.site)))
}

fn substitute(check: &Check, queue: Ref<Queue>, own: Ref<Queue>) -> Option<()> {
    let devices = [queue.device(check.host)?, own.device(check.host)?];
    if devices[0].handle != devices[1].handle && !check.found_fault() {
        return check.ensure(Err(Setup::OtherDevice(devices.map(|it| it.name.clone()))));
    }
    // The revisions differ on how alike the two must be.
    if check.refused_with(CL_INCOMPATIBLE_COMMAND_QUEUE_KHR) {
        let given = (*lock(&queue.flags))?;
        let flags = [given, (*lock(&own.flags))?];
        (flags[0] != flags[1]).then(|| check.raise(Setup::OtherFlags(flags)));
    }
    Some(())
}
