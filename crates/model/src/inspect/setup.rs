//! Platforms, devices and contexts.

use super::{common, gl};
use crate::check::{Check, Checked, only_if};
use crate::rules::general::{invalid_constant, list_count};
use crate::rules::setup::{
    context_platform, device_not_found, device_partition, platform_not_found,
};
use crate::state::failures::Leftover;
use crate::state::objects::Device;
use clwhy_api::constants::*;
use clwhy_api::status::CL_INVALID_PLATFORM;
use clwhy_api::{Address, Handle, Kind, args};

pub fn platforms(check: &Check, call: args::clGetPlatformIDs) -> Checked {
    check.require(platform_not_found::check(check.status()));
    let (list, total) = (call.platforms, call.num_platforms);
    list_count::check_output(check.id, call.num_entries, list, total)?;
    Ok(())
}

pub fn devices(check: &Check, call: args::clGetDeviceIDs) -> Checked {
    check.require(device_type(check, call.platform, call.device_type));
    list_count::check_output(check.id, call.num_entries, call.devices, call.num_devices)?;
    Ok(())
}

fn device_type(check: &Check, platform: Handle, wanted: u64) -> Checked {
    let status = check.refusal_status()?;
    let known = Some(platform).filter(|it| it.is_null() || check.object(*it).is_some());
    Ok(device_not_found::check(check.host, status, known, wanted)?)
}

/// `wanted` is the device type of `clCreateContextFromType`.
pub fn context(check: &Check, properties: Address, wanted: Option<u64>) -> Checked {
    common::callback_data(check);
    gl::context_properties(check, properties)?;
    let value = |key| check.memory().property(properties, key);
    if let Some(sync) = value(CL_CONTEXT_INTEROP_USER_SYNC) {
        invalid_constant::check_value("CL_CONTEXT_INTEROP_USER_SYNC", &BOOLEANS, sync)?;
    }
    only_if(check.refused())?;
    let named = value(CL_CONTEXT_PLATFORM).map(Handle);
    if let Some(wanted) = wanted {
        check.require(device_type(check, named.unwrap_or_default(), wanted));
    }
    let object = named.and_then(|it| check.object(it));
    let is_platform = object.is_some_and(|it| it.kind() == Kind::Platform);
    if check.refused_with(CL_INVALID_PLATFORM)
        && !check.is_explained()
        && !named.is_some_and(|it| check.follow_leftover(Leftover::Handle(Kind::Platform, it)))
    {
        let has_devices = wanted.is_none();
        check.require(context_platform::check_named(
            named,
            is_platform,
            has_devices,
        ));
    }
    let devices = check.all::<Device>().map(|it| it.handle());
    context_platform::check_same(check.host, named.filter(|_| is_platform), devices)?;
    Ok(())
}

pub fn partition(check: &Check, call: args::clCreateSubDevices) -> Checked {
    const LONGEST_LIST: u64 = 1024;
    only_if(check.refused())?;
    common::pointer(check, "properties", call.properties)?;
    let device = check.operand::<Device>(call.in_device)?.facts(check.host);
    let words = check.memory().words(call.properties, LONGEST_LIST);
    let request = words.take_while(|word| *word != 0).collect();
    let room = (!call.out_devices.is_null()).then_some(call.num_devices);
    Ok(device_partition::check(check.host, device, request, room)?)
}
