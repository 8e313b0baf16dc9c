//! Creating queues, and those that live on the device.

use super::common;
use crate::check::{Check, Checked, OrStop, only_if};
use crate::rules::general::invalid_constant;
use crate::rules::setup::{device_queue, queue_properties};
use crate::state::objects::Queue;
use clwhy_api::constants::*;
use clwhy_api::param::Meaning;
use clwhy_api::queries::*;
use clwhy_api::status::CL_INVALID_VALUE;
use clwhy_api::{Address, args};

pub fn properties(check: &Check, list: Address) -> Checked {
    let value = |key: u64| check.memory().property(list, key);
    let asked = value(CL_QUEUE_PROPERTIES.into()).unwrap_or_default();
    if check.refused_with(CL_INVALID_VALUE) {
        let property = ("CL_QUEUE_PROPERTIES", Meaning::Flags(&QUEUE_FLAGS));
        invalid_constant::check_parameter(property, asked, common::offers(check))?;
    }
    for key in [CL_QUEUE_PRIORITY_KHR, CL_QUEUE_THROTTLE_KHR] {
        if let Some(hint) = value(key) {
            queue_properties::check_hint(key, hint, asked)?;
        }
    }
    flags(check, asked)?;
    let size = value(CL_QUEUE_SIZE.into()).unwrap_or_default();
    only_if(size != 0)?;
    let device = check.ask(check.devices().next().or_unreadable()?.handle);
    let limit = || device.number(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE);
    Ok(queue_properties::check_size(asked, size, limit)?)
}

pub fn flags(check: &Check, flags: u64) -> Checked {
    // Beside bits that nobody knows, the known ones are likely set by accident.
    if flags == 0 || QUEUE_FLAGS.unknown_bits(flags) != 0 {
        return Ok(());
    }
    only_if(!check.found_fault())?;
    let device = check.devices().next().or_unreadable()?;
    let query = match flags & CL_QUEUE_ON_DEVICE {
        0 => CL_DEVICE_QUEUE_PROPERTIES,
        _ => CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
    };
    let offered = check.ask(device.handle).number(query).unwrap_or_default();
    Ok(queue_properties::check(&device.name, flags, offered)?)
}

pub fn set_default(check: &Check, call: args::clSetDefaultDeviceCommandQueue) -> Checked {
    let queue = check.operand::<Queue>(call.command_queue)?;
    let own = queue.device(check.host).or_unreadable()?;
    Ok(device_queue::check_default(queue, own, call.device)?)
}
