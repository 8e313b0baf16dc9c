//! Command buffers. A recorded command is also checked as the call that would enqueue it.

use super::{call, common};
use crate::check::{Check, Checked, OrStop, only_if};
use crate::rules::extensions::{
    command_buffer_setup as setup, command_buffer_state as state, sync_point,
};
use crate::rules::general::property_list::{self, PropertyOwner};
use crate::rules::general::{invalid_constant, list_count};
use crate::state::objects::{CommandBuffer, Object, Queue};
use crate::{lock, operands};
use clwhy_api::constants::*;
use clwhy_api::status::*;
use clwhy_api::{Handle, args};

pub fn create(check: &Check, call: args::clCreateCommandBufferKHR) -> Checked {
    let (queue, offers) = (check.subject_as::<Queue>()?, common::offers(check));
    setup::check_new(call.num_queues, offers)?;
    match check.refusal_status()? {
        CL_INCOMPATIBLE_COMMAND_QUEUE_KHR if call.num_queues == 1 => {
            setup::check_queue(check.host, queue, check.queue_device()?.handle)?;
        }
        status @ (CL_INVALID_VALUE | CL_INVALID_PROPERTY) => {
            let (key, name) = (CL_COMMAND_BUFFER_FLAGS_KHR, "CL_COMMAND_BUFFER_FLAGS_KHR");
            let flags = check.memory().property(call.properties, key).unwrap_or(0);
            only_if(flags != 0)?;
            invalid_constant::check_flags(name, &COMMAND_BUFFER_FLAGS, flags)?;
            setup::check_flags(flags, status, offers)?;
        }
        _ => {}
    }
    Ok(())
}

pub fn finalize(check: &Check, call: args::clFinalizeCommandBufferKHR) -> Checked {
    Ok(state::check_open(check.operand(call.command_buffer)?)?)
}

pub fn record(check: &Check) -> Checked {
    const LIST: &str = "sync_point_wait_list";
    let (buffer, offers) = (check.subject_as::<CommandBuffer>()?, common::offers(check));
    state::check_open(buffer)?;
    check.require(setup::check_named_queue(Handle(check.words[1]), offers));
    let recording = operands::recording(check, buffer).or_unreadable()?;
    let handle = recording.mutable_handle;
    check.require(setup::check_mutable(check.id, handle, offers));
    let (count, list) = (recording.wait_count.into(), recording.wait_list);
    list_count::check_pair("num_sync_points_in_wait_list", count, LIST, list)?;
    for index in 0..count {
        let entry = list.offset(4 * index);
        common::pointer(check, LIST, entry)?;
        let point = check.memory().uint(entry).or_unreadable()?;
        sync_point::check(index, point, &lock(&buffer.contents).sync_points)?;
    }
    // With several queues, the command's device is not that of the buffer's first.
    if buffer.queue_count == 1 {
        operands::as_enqueued(check, buffer, &recording, call);
    }
    only_if(check.refused_with(CL_INVALID_VALUE) && !check.is_explained())?;
    if let Some(list) = recording.properties {
        property_list::check_known(
            PropertyOwner::Command,
            check.memory().properties(list),
            offers,
        )?;
    }
    Ok(())
}

pub fn enqueue(check: &Check, call: args::clEnqueueCommandBufferKHR) -> Checked {
    let buffer = check.operand::<CommandBuffer>(call.command_buffer)?;
    state::check_finalized(buffer)?;
    setup::check_queue_count(call.num_queues, buffer.queue_count)?;
    let own = buffer.object.owner_as::<Queue>().or_unreadable()?;
    let first = check.operands.objects.first();
    if let Some(queue) = first.and_then(Object::typed::<Queue>) {
        let [named, recorded] = [queue, own].map(|it| it.device(check.host).or_unreadable());
        let devices = [named?, recorded?];
        if !check.found_fault() {
            setup::check_same_device(devices)?;
        }
        if check.refused_with(CL_INCOMPATIBLE_COMMAND_QUEUE_KHR) {
            setup::check_same_flags([queue, own])?;
        }
    }
    only_if(check.refused_with(CL_INVALID_OPERATION))?;
    Ok(state::check_idle(buffer)?)
}
