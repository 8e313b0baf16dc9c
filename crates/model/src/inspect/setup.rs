//! Platforms, devices, contexts and queues.

use super::{common, gl};
use crate::Check;
use crate::rules::general::{invalid_constant, list_count};
use crate::rules::setup::context_platform::ContextPlatform;
use crate::rules::setup::device_not_found::DeviceNotFound;
use crate::rules::setup::device_partition::DevicePartition;
use crate::rules::setup::platform_not_found::PlatformNotFound;
use crate::state::failures::Leftover;
use crate::state::objects::{Device, Object};
use clwhy_api::constants::*;
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, Handle, Kind, args};

pub fn platforms(check: &Check, call: args::clGetPlatformIDs) -> Option<()> {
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
        let known = check.object(platform).is_some();
        let platform = Some(platform).filter(|it| known || it.is_null());
        let devices = platform
            .map(|it| check.host.devices(it))
            .unwrap_or_default();
        let describe = |device| {
            let device = check.ask(device);
            Some((device.text(CL_DEVICE_NAME)?, device.number(CL_DEVICE_TYPE)?))
        };
        check.raise(DeviceNotFound {
            wanted,
            platform: platform.and_then(|it| check.ask(it).text(CL_PLATFORM_NAME)),
            devices: devices.into_iter().filter_map(describe).collect(),
        });
    }
}

/// `wanted` is the device type of `clCreateContextFromType`.
pub fn context(check: &Check, properties: Address, wanted: Option<u64>) -> Option<()> {
    common::callback_data(check);
    gl::context_properties(check, properties)?;
    if let Some(sync) = check
        .memory()
        .property(properties, CL_CONTEXT_INTEROP_USER_SYNC)
    {
        check.ensure(invalid_constant::check_value(
            "CL_CONTEXT_INTEROP_USER_SYNC",
            &BOOLEANS,
            sync,
        ))?;
    }
    check.after_refusal()?;
    let named = check
        .memory()
        .property(properties, CL_CONTEXT_PLATFORM)
        .map(Handle);
    if let Some(wanted) = wanted {
        no_device(check, named.unwrap_or_default(), wanted);
    }
    let is_platform = |handle| {
        let object = check.object(handle);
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
    let platform_of = |device: Handle| check.ask(device).number(CL_DEVICE_PLATFORM).map(Handle);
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
            .filter_map(|it| check.ask(*it).text(CL_PLATFORM_NAME));
        check.raise(ContextPlatform::Mixed(names.collect()));
    }
    Some(())
}

pub fn partition(check: &Check, call: args::clCreateSubDevices) -> Option<()> {
    check.after_refusal()?;
    common::pointer(check, "properties", call.properties)?;
    let device = check.get::<Device>(call.in_device)?.facts(check.host);
    let ask = check.ask(call.in_device);
    const LONGEST_LIST: u64 = 1024;
    let request = check
        .memory()
        .words(call.properties, LONGEST_LIST)
        .take_while(|word| *word != 0);
    check.ensure(
        DevicePartition {
            device: device.name.clone(),
            request: request.collect(),
            offered: ask.words(CL_DEVICE_PARTITION_PROPERTIES),
            compute_units: ask.number(CL_DEVICE_MAX_COMPUTE_UNITS)?,
            most_sub_devices: ask.number(CL_DEVICE_PARTITION_MAX_SUB_DEVICES)?,
            domains: ask
                .number(CL_DEVICE_PARTITION_AFFINITY_DOMAIN)
                .unwrap_or_default(),
            room: (!call.out_devices.is_null()).then_some(call.num_devices),
        }
        .check(),
    )
}
