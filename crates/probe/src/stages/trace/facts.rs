//! Asks the driver about a new object, for what the arguments of its creation do not show.

use super::items;
use crate::runtime::CallInProgress;
use crate::runtime::driver::DriverRoute;
use clwhy_api::constants::{
    CL_DEVICE_TYPE_CPU, CL_MEM_OBJECT_BUFFER, CL_MEM_OBJECT_PIPE,
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
};
use clwhy_api::queries::*;
use clwhy_api::{Address, CallId, Effect, Functions, Handle, Kind, Query, Question};
use clwhy_channel::trace::record::{Fact, Parameter};
use clwhy_model::lock;
use clwhy_model::tracing;
use rustc_hash::FxHashMap;
use std::sync::Mutex;

/// Of the kernels so far, by their identity. Many libraries make a kernel for each launch.
pub type KnownParameters = Mutex<FxHashMap<u64, Vec<Parameter>>>;

const LONGEST_NAME: usize = 1024;
const MOST_KNOWN: usize = 1 << 14;

/// The call has succeeded.
pub fn of(call: &CallInProgress, known: &KnownParameters, words: &[u64], new: u64) -> Vec<Fact> {
    match call.id.spec().effect {
        Effect::Creates(Kind::Mem) => Vec::from_iter(image(call, new)),
        Effect::Creates(Kind::Queue) => vec![queue(call, new, words[1]), device(call, words[1])],
        Effect::Creates(_) => Vec::from_iter(kernel(call, known, new)),
        _ if call.id != CallId::clCreateKernelsInProgram => Vec::from_iter(includes(call, words)),
        _ if words[2] == 0 => Vec::new(),
        _ => (0..items::listed(call.thread, words, 2))
            .filter_map(|index| kernel(call, known, call.thread.word(words[2] + index * 8)?))
            .collect(),
    }
}

fn ask<'a>(driver: &'a DriverRoute, object: u64, name: u32) -> Option<Question<'a, DriverRoute>> {
    // SAFETY: the driver has just made the object, or a queue on it.
    Some(unsafe { driver.question(Query::find(name)?.call, &[object, name.into()]) })
}

pub fn number(call: &CallInProgress, object: u64, name: u32) -> Option<u64> {
    ask(&call.driver(), object, name)?.number().ok()
}

fn shortened(text: &str) -> String {
    let text = text.trim();
    text[..text.floor_char_boundary(LONGEST_NAME)].to_owned()
}

fn image(call: &CallInProgress, image: u64) -> Option<Fact> {
    let mem_type = number(call, image, CL_MEM_TYPE)? as u32;
    if matches!(mem_type, CL_MEM_OBJECT_BUFFER | CL_MEM_OBJECT_PIPE) {
        return None;
    }
    Some(Fact::Image {
        bytes: number(call, image, CL_MEM_SIZE)?,
        pixel_size: number(call, image, CL_IMAGE_ELEMENT_SIZE)?,
    })
}

fn queue(call: &CallInProgress, queue: u64, device: u64) -> Fact {
    let flags = number(call, queue, CL_QUEUE_PROPERTIES).unwrap_or_default();
    let name = ask(&call.driver(), device, CL_DEVICE_NAME).and_then(|it| it.text().ok());
    Fact::Queue {
        device,
        device_name: shortened(&name.unwrap_or_default()),
        in_order: flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
    }
}

/// Of a build. None if only a compiler could tell which files its source includes.
fn includes(call: &CallInProgress, words: &[u64]) -> Option<Fact> {
    let (process, cache) = (call.thread.process, &call.thread.cache);
    let unit = tracing::reading_files(
        &process.model,
        cache,
        call,
        Handle(words[0]),
        Address(words[3]),
    );
    let digest = unit.map_or(Some(0), |it| process.link.digest_of_includes(it));
    digest.map(Fact::Includes)
}

fn device(call: &CallInProgress, device: u64) -> Fact {
    let number = |name| number(call, device, name).unwrap_or_default();
    Fact::Device {
        is_cpu: number(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU != 0,
        compute_units: number(CL_DEVICE_MAX_COMPUTE_UNITS),
    }
}

fn kernel(call: &CallInProgress, known: &KnownParameters, handle: u64) -> Option<Fact> {
    let name = ask(&call.driver(), handle, CL_KERNEL_FUNCTION_NAME)?
        .text()
        .ok()?;
    let handles = [number(call, handle, CL_KERNEL_PROGRAM)?, handle].map(Handle);
    let (model, cache) = (&call.thread.process.model, &call.thread.cache);
    let kernel = tracing::NewKernel::of(model, cache, call, handles, &name);
    let fact = |parameters| Fact::Kernel {
        handle,
        name: shortened(&name),
        parameters,
    };
    let identity = kernel.as_ref().and_then(tracing::NewKernel::identity);
    if let Some(parameters) = identity.and_then(|it| lock(known).get(&it).cloned()) {
        return Some(fact(parameters));
    }
    let parameters = kernel
        .and_then(|it| it.signature(call))
        .map(Parameter::all_of);
    let parameters = parameters.filter(|it| fact(it.clone()).to_row().is_some());
    let (parameters, mut known) = (parameters.unwrap_or_default(), lock(known));
    if known.len() >= MOST_KNOWN {
        known.clear();
    }
    known.extend(identity.map(|it| (it, parameters.clone())));
    Some(fact(parameters))
}
