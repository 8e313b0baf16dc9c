//! Records platforms, devices, contexts and queues.

use super::{create, insert};
use crate::rules::extensions::gl_sharing;
use crate::state::objects::{Context, Detail, Device, Object, Queue};
use crate::state::order::Timeline;
use crate::{Check, lock};
use clwhy_api::constants::{CL_QUEUE_ON_DEVICE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
use clwhy_api::queries::{CL_CONTEXT_DEVICES, CL_DEVICE_PLATFORM};
use clwhy_api::{Address, Handle, Kind, args};
use std::sync::Arc;

pub fn platforms(check: &Check, call: args::clGetPlatformIDs) {
    for handle in listed(check, call.platforms, call.num_entries, call.num_platforms) {
        adopt(check, handle, Kind::Platform);
    }
}

/// Sub-devices have a `parent`.
pub fn devices(
    check: &Check,
    list: Address,
    room: u32,
    count: Address,
    parent: Option<&Arc<Object>>,
) {
    for handle in listed(check, list, room, count) {
        match parent {
            Some(_) => create(check, handle, Detail::Device(Device::default())),
            None => _ = adopt(check, handle, Kind::Device),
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
    insert(check, handle, check.site(), None, detail);
    known()
}

pub fn context(check: &Check, handle: Handle) {
    let handles = check.ask(handle).handles(CL_CONTEXT_DEVICES);
    if let Some(&device) = handles.first()
        && let Some(platform) = check.ask(device).number(CL_DEVICE_PLATFORM)
    {
        adopt(check, Handle(platform), Kind::Platform);
    }
    let devices = handles
        .into_iter()
        .filter_map(|it| adopt(check, it, Kind::Device));
    let context = Context {
        devices: devices.collect(),
        contents: Default::default(),
        shares_with_gl: gl_sharing::is_asked_for(
            check.memory().properties(Address(check.words[0])),
        ),
        svm: Default::default(),
        races: Default::default(),
        recently_released: Default::default(),
        queues: Default::default(),
        broken_by: Default::default(),
    };
    insert(
        check,
        handle,
        check.site(),
        None,
        Detail::Context(Box::new(context)),
    );
}

pub fn queue(check: &Check, handle: Handle, device: Handle, flags: u64) {
    let in_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
    check.context().inspect(|it| it.races.note_queue(in_order));
    let queue = Queue {
        device: check
            .get::<Device>(device)
            .map(|device| device.object.clone()),
        flags: Some(flags).into(),
        on_device: flags & CL_QUEUE_ON_DEVICE != 0,
        timeline: Timeline::new(in_order),
    };
    // Asking again for the default device queue returns the same one, with another reference.
    match check.object(handle) {
        Some(same) if same.is_live() && same.kind() == Kind::Queue => same.retain(),
        _ => {
            create(check, handle, Detail::Queue(Box::new(queue)));
            list_queue(check, handle);
        }
    }
}

fn list_queue(check: &Check, handle: Handle) -> Option<()> {
    let queue = check.object(handle)?;
    let mut queues = lock(&check.context()?.detail.queues);
    if queues.len() == queues.capacity() {
        queues.retain(|it| it.strong_count() > 0);
    }
    queues.push(Arc::downgrade(&queue));
    Some(())
}
