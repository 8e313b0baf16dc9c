//! Where the real device cannot stand in for the rehearsed one.

use crate::host::{LIMITS, RehearsedDevice};
use crate::rules::process::partial_rehearsal::{PartialRehearsal, TighterLimit};
use crate::state::objects::{Device, Object, Ref};
use crate::{Check, Fault};
use clwhy_api::queries::*;
use clwhy_api::{CallId, Handle, Version};
use std::sync::atomic::Ordering::Relaxed;

/// What kernels most often rely on without asking.
const COMMON_EXTENSIONS: [&str; 5] = [
    "cl_khr_fp64",
    "cl_khr_fp16",
    "cl_khr_int64_base_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_subgroups",
];

/// Of each device, at the first accepted call that uses it or asks for a limit of it.
pub fn shortfalls(check: &Check, returned: Handle) -> Vec<Fault> {
    let handles = match check.id {
        _ if check.host.rehearsed().is_none() => return Vec::new(),
        CallId::clGetDeviceInfo if LIMITS.contains(&(check.words[1] as u32)) => {
            vec![Handle(check.words[0])]
        }
        CallId::clCreateContext | CallId::clCreateContextFromType => {
            check.ask(returned).handles(CL_CONTEXT_DEVICES)
        }
        _ => return Vec::new(),
    };
    let of_device = |handle| {
        let object = check.object(handle);
        let known = object.as_ref().and_then(Object::typed::<Device>);
        let is_told = |it: Ref<Device>| it.shortfall_told.swap(true, Relaxed);
        (!known.is_some_and(is_told)).then_some(())?;
        shortfall(check, check.host.rehearsed()?, handle).map(Fault::from)
    };
    handles.into_iter().filter_map(of_device).collect()
}

fn shortfall(
    check: &Check,
    rehearsed: &RehearsedDevice,
    device: Handle,
) -> Option<PartialRehearsal> {
    let real = check.ask(device).real();
    let lower = |query| {
        let ceiling = rehearsed.ceiling(query).unwrap_or(u64::MAX);
        let there: Vec<_> = rehearsed
            .numbers(query)?
            .iter()
            .map(|it| ceiling.min(*it))
            .collect();
        let here = match query {
            CL_DEVICE_MAX_WORK_ITEM_SIZES => real.words(query),
            _ => vec![real.number(query)?],
        };
        let is_lower = here.iter().zip(&there).any(|(here, there)| here < there);
        is_lower.then_some(TighterLimit { query, here, there })
    };
    let alignment = || {
        let query = CL_DEVICE_MEM_BASE_ADDR_ALIGN;
        let (here, there) = (real.number(query)?, rehearsed.number(query)?);
        (here > there).then(|| TighterLimit {
            query,
            here: vec![here],
            there: vec![there],
        })
    };
    let versions = || {
        let here = Version::parse(&real.text(CL_DEVICE_VERSION)?)?;
        let there = Version::parse(rehearsed.text(CL_DEVICE_VERSION)?)?;
        (there < here).then_some((here, there))
    };
    let offered = real.text(CL_DEVICE_EXTENSIONS).unwrap_or_default();
    let has = |list: &str, name| list.split_whitespace().any(|it| it == name);
    let only_here = |name: &&'static str| {
        let there = rehearsed.text(CL_DEVICE_EXTENSIONS);
        has(&offered, *name) && there.is_some_and(|list| !has(list, *name))
    };
    let fault = PartialRehearsal {
        device: real.text(CL_DEVICE_NAME)?,
        limits: LIMITS
            .into_iter()
            .filter_map(lower)
            .chain(alignment())
            .collect(),
        versions: versions(),
        extensions: COMMON_EXTENSIONS
            .into_iter()
            .filter(only_here)
            .map(Into::into)
            .collect(),
    };
    let is_whole =
        fault.limits.is_empty() && fault.versions.is_none() && fault.extensions.is_empty();
    (!is_whole).then_some(fault)
}
