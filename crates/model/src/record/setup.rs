//! Records platforms, devices, contexts and queues.

use super::{create, insert};
use crate::Check;
use crate::rules::extensions::gl_sharing;
use crate::state::failures::Start;
use crate::state::objects::{Context, Detail, Device, Object, Queue};
use crate::state::order::Timeline;
use clwhy_api::additions::{ADDED_QUEUE_FLAGS, CL_QUEUE_THREAD_LOCAL_EXEC_ENABLE_INTEL};
use clwhy_api::constants::{CL_QUEUE_ON_DEVICE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
use clwhy_api::queries::{CL_CONTEXT_DEVICES, CL_DEVICE_PLATFORM};
use clwhy_api::{Address, Handle, Kind, args};
use std::sync::Arc;

pub fn platforms(check: &Check, call: args::clGetPlatformIDs) {
    for handle in listed(check, call.platforms, call.num_entries, call.num_platforms) {
        adopt(check, handle, Kind::Platform);
    }
}

pub fn devices(check: &Check, list: Address, room: u32, count: Address) {
    check.model.failures.note_start(Start::Underway);
    for handle in listed(check, list, room, count) {
        adopt(check, handle, Kind::Device);
    }
}

pub fn sub_devices(check: &Check, list: Address, room: u32, count: Address) {
    if check.subject().is_some() {
        for handle in listed(check, list, room, count) {
            create(check, handle, Detail::Device(Device::default()));
        }
    }
}

/// The handles that the driver wrote to a list with `room` for so many.
pub fn listed(check: &Check, list: Address, room: u32, count: Address) -> Vec<Handle> {
    let count = check.memory().uint(count).unwrap_or_default().min(room);
    check.memory().handles(list, count).collect()
}

/// Platforms and devices are found rather than created, and may be found again and again.
fn adopt(check: &Check, handle: Handle, kind: Kind) -> Option<Arc<Object>> {
    let known = || check.object(handle);
    if let Some(object) = known().filter(|it| it.kind() == kind && it.is_held()) {
        return Some(object);
    }
    let detail = match kind {
        Kind::Platform => Detail::Platform,
        _ => Detail::Device(Device::default()),
    };
    insert(check, handle, None, detail);
    known()
}

pub fn context(check: &Check, handle: Handle) {
    check.model.failures.note_start(Start::Made);
    let handles = check.ask(handle).handles(CL_CONTEXT_DEVICES);
    if let Some(&device) = handles.first()
        && let Some(platform) = check.ask(device).number(CL_DEVICE_PLATFORM)
    {
        adopt(check, Handle(platform), Kind::Platform);
    }
    let devices = handles
        .into_iter()
        .filter_map(|it| adopt(check, it, Kind::Device));
    let properties = check.memory().properties(Address(check.words[0]));
    let context = Context::new(devices.collect(), gl_sharing::is_asked_for(properties));
    insert(check, handle, None, Detail::Context(Box::new(context)));
}

pub fn queue(check: &Check, handle: Handle, device: Handle, flags: u64) {
    let in_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
    check.context().inspect(|it| it.races.note_queue(in_order));
    let offers = |name: &str| check.devices().any(|it| it.offers(name));
    let added = ADDED_QUEUE_FLAGS.offered_bits(flags, offers);
    let queue = Queue {
        device: check.get::<Device>(device).map(|it| it.object.clone()),
        flags: Some(flags).into(),
        on_device: flags & CL_QUEUE_ON_DEVICE != 0,
        runs_in_caller: added & CL_QUEUE_THREAD_LOCAL_EXEC_ENABLE_INTEL != 0,
        timeline: Timeline::new(in_order),
    };
    // Asking again for the default device queue returns the same one, with another reference.
    match check.object(handle) {
        Some(same) if same.is_live() && same.kind() == Kind::Queue => same.retain(),
        _ => {
            create(check, handle, Detail::Queue(Box::new(queue)));
            if let (Some(context), Some(queue)) = (check.context(), check.object(handle)) {
                context.add_queue(&queue);
            }
        }
    }
}
