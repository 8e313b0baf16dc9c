//! Creating queues, and those that live on the device.

use crate::Check;
use crate::rules::general::invalid_constant;
use crate::rules::setup::device_queue::DeviceQueue;
use crate::rules::setup::queue_properties;
use crate::state::objects::Queue;
use clwhy_api::constants::*;
use clwhy_api::queries::*;
use clwhy_api::status::CL_INVALID_VALUE;
use clwhy_api::{Address, args};

pub fn properties(check: &Check, list: Address) -> Option<()> {
    let value = |key: u64| check.memory().property(list, key);
    let asked = value(CL_QUEUE_PROPERTIES.into()).unwrap_or_default();
    if check.refused_with(CL_INVALID_VALUE) {
        check.ensure(invalid_constant::check_flags(
            "CL_QUEUE_PROPERTIES",
            &QUEUE_FLAGS,
            asked,
        ))?;
    }
    for key in [CL_QUEUE_PRIORITY_KHR, CL_QUEUE_THROTTLE_KHR] {
        if let Some(hint) = value(key) {
            check.ensure(queue_properties::check_hint(key, hint, asked))?;
        }
    }
    flags(check, asked)?;
    let size = value(CL_QUEUE_SIZE.into()).filter(|size| *size != 0)?;
    let device = check.ask(check.devices().next()?.handle);
    check.ensure(queue_properties::check_size(asked, size, || {
        device.number(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE)
    }))
}

pub fn flags(check: &Check, flags: u64) -> Option<()> {
    // Beside bits that nobody knows, the known ones are likely set by accident.
    if flags == 0 || QUEUE_FLAGS.unknown_bits(flags) != 0 {
        return Some(());
    }
    (!check.found_fault()).then_some(())?;
    let device = check.devices().next()?;
    let query = match flags & CL_QUEUE_ON_DEVICE {
        0 => CL_DEVICE_QUEUE_PROPERTIES,
        _ => CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
    };
    let offered = check.ask(device.handle).number(query).unwrap_or_default();
    check.ensure(queue_properties::check(&device.name, flags, offered))
}

pub fn change(check: &Check, call: args::clSetCommandQueueProperty) -> Option<()> {
    flags(check, if call.enable { call.properties } else { 0 })
}

/// A call that is made on a queue needs one of the host's.
#[inline]
pub fn host_side(check: &Check) {
    if let Some(queue) = check.queue().filter(|queue| queue.on_device) {
        check.raise(DeviceQueue::UsedByHost(queue.named()));
    }
}

pub fn set_default(check: &Check, call: args::clSetDefaultDeviceCommandQueue) -> Option<()> {
    let queue = check.get::<Queue>(call.command_queue)?;
    let device = queue.device(check.host)?;
    if !queue.on_device {
        check.raise(DeviceQueue::OfHost(queue.named()));
    } else if device.handle != call.device {
        check.raise(DeviceQueue::OfOtherDevice(
            queue.named(),
            device.name.clone(),
        ));
    }
    None
}
