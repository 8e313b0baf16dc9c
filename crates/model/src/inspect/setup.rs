//! Platforms, devices, contexts and queues.

use crate::Check;
use crate::failures::Leftover;
use crate::objects::{Device, Object};
use crate::rules::general::{invalid_constant, list_count, property_list};
use crate::rules::setup::context_platform::ContextPlatform;
use crate::rules::setup::device_partition::DevicePartition;
use crate::rules::setup::{
    device_not_found::DeviceNotFound, platform_not_found::PlatformNotFound, queue_properties,
};
use clwhy_api::constants::*;
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, Handle, Kind, args};

pub fn platforms(check: &Check, call: args::clGetPlatformIDs) -> Option<()> {
    check.after_refusal()?;
    if check.refused_with(CL_PLATFORM_NOT_FOUND_KHR) {
        check.raise(PlatformNotFound);
    }
    check.ensure(list_count::check_output(
        check.id,
        call.num_entries,
        call.platforms,
        call.num_platforms,
    ))
}

pub fn devices(check: &Check, call: args::clGetDeviceIDs) -> Option<()> {
    check.after_refusal()?;
    no_device(check, call.platform, call.device_type);
    check.ensure(list_count::check_output(
        check.id,
        call.num_entries,
        call.devices,
        call.num_devices,
    ))
}

fn no_device(check: &Check, platform: Handle, wanted: u64) {
    if check.refused_with(CL_DEVICE_NOT_FOUND) {
        let known = check.model.objects.get(check.cache, platform).is_some();
        let platform = Some(platform).filter(|it| known || it.is_null());
        let devices = platform
            .map(|it| check.host.devices(it))
            .unwrap_or_default();
        let describe = |device| {
            let device = check.host.ask(device);
            Some((device.text(CL_DEVICE_NAME)?, device.number(CL_DEVICE_TYPE)?))
        };
        check.raise(DeviceNotFound {
            wanted,
            platform: platform.and_then(|it| check.host.ask(it).text(CL_PLATFORM_NAME)),
            devices: devices.into_iter().filter_map(describe).collect(),
        });
    }
}

/// `wanted` is the device type of `clCreateContextFromType`.
pub fn context(check: &Check, properties: Address, wanted: Option<u64>) -> Option<()> {
    check.after_refusal()?;
    let named = check
        .host
        .property(properties, CL_CONTEXT_PLATFORM)
        .map(Handle);
    if let Some(wanted) = wanted {
        no_device(check, named.unwrap_or_default(), wanted);
    }
    if check.refused_with(CL_INVALID_PROPERTY) || check.refused_with(CL_INVALID_VALUE) {
        let properties = check.host.properties(properties);
        check.ensure(property_list::check(
            property_list::List::Context,
            properties,
        ))?;
    }
    let is_platform = |handle| {
        let object = check.model.objects.get(check.cache, handle);
        object.is_some_and(|object| object.kind() == Kind::Platform)
    };
    if check.refused_with(CL_INVALID_PLATFORM) && !check.is_explained() {
        match named {
            Some(handle) if check.follow_leftover(Leftover::Handle(Kind::Platform, handle)) => {}
            Some(handle) if !is_platform(handle) => {
                check.raise(ContextPlatform::NotAPlatform(handle))
            }
            None if wanted.is_some() => check.raise(ContextPlatform::Missing),
            _ => {}
        }
    }

    let devices = check
        .operands
        .objects
        .iter()
        .filter_map(Object::typed::<Device>);
    let platform_of = |device: Handle| {
        check
            .host
            .ask(device)
            .number(CL_DEVICE_PLATFORM)
            .map(Handle)
    };
    let platforms = devices.filter_map(|device| platform_of(device.handle()));
    let mut platforms: Vec<_> = named
        .filter(|it| is_platform(*it))
        .into_iter()
        .chain(platforms)
        .collect();
    platforms.dedup();
    if platforms.len() > 1 {
        let names = platforms
            .iter()
            .filter_map(|it| check.host.ask(*it).text(CL_PLATFORM_NAME));
        check.raise(ContextPlatform::Mixed(names.collect()));
    }
    Some(())
}

pub fn queue(check: &Check, device: Handle, properties: Address) -> Option<()> {
    if !properties.is_null() {
        check.pointer("properties", properties)?;
    }
    let list = check.host.properties(properties);
    check
        .explain_by(|| property_list::check(property_list::List::Queue, list))
        .then_some(())?;
    let flags = check
        .host
        .property(properties, CL_QUEUE_PROPERTIES.into())?;
    check
        .explain_by(|| invalid_constant::check_flags("CL_QUEUE_PROPERTIES", &QUEUE_FLAGS, flags))
        .then_some(())?;
    queue_flags(check, device, flags)
}

pub fn queue_flags(check: &Check, device: Handle, flags: u64) -> Option<()> {
    (flags != 0).then_some(())?;
    let name = &check.get::<Device>(device)?.facts(check.host).name;
    let query = match flags & CL_QUEUE_ON_DEVICE {
        0 => CL_DEVICE_QUEUE_PROPERTIES,
        _ => CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
    };
    let offered = check.host.ask(device).number(query).unwrap_or_default();
    check.ensure(queue_properties::check(name, flags, offered))
}

pub fn partition(check: &Check, call: args::clCreateSubDevices) -> Option<()> {
    check.after_refusal()?;
    check.pointer("properties", call.properties)?;
    let device = check.get::<Device>(call.in_device)?.facts(check.host);
    let ask = check.host.ask(call.in_device);
    const LONGEST_LIST: u64 = 1024;
    let request = check
        .host
        .words(call.properties, LONGEST_LIST)
        .take_while(|word| *word != 0);
    check.ensure(
        DevicePartition {
            device: device.name.clone(),
            request: request.collect(),
            offered: ask.words(CL_DEVICE_PARTITION_PROPERTIES),
            compute_units: ask.number(CL_DEVICE_MAX_COMPUTE_UNITS)?,
            room: (!call.out_devices.is_null()).then_some(call.num_devices),
        }
        .check(),
    )
}
