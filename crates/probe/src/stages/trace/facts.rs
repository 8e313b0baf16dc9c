//! Asks the driver about a new object, for what the arguments of its creation do not show.

use super::items;
use crate::runtime::CallInProgress;
use crate::runtime::driver::DriverRoute;
use clwhy_api::constants::{
    CL_MEM_OBJECT_BUFFER, CL_MEM_OBJECT_PIPE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
};
use clwhy_api::queries::*;
use clwhy_api::{Effect, Functions, Handle, Kind, Query, Question};
use clwhy_channel::trace::record::{Fact, Parameter};
use clwhy_model::tracing;

/// The call has succeeded.
pub fn of(call: &CallInProgress, words: &[u64], new: u64) -> Vec<Fact> {
    match call.id.spec().effect {
        Effect::Creates(Kind::Mem) => Vec::from_iter(image(call, new)),
        Effect::Creates(Kind::Queue) => vec![queue(call, new, words[1])],
        Effect::Creates(_) => Vec::from_iter(kernel(call, new)),
        _ if words[2] == 0 => Vec::new(),
        _ => (0..items::listed(call.thread, words, 2))
            .filter_map(|index| kernel(call, call.thread.word(words[2] + index * 8)?))
            .collect(),
    }
}

fn ask<'a>(driver: &'a DriverRoute, object: u64, name: u32) -> Option<Question<'a, DriverRoute>> {
    // SAFETY: the driver has just made the object, or a queue on it.
    Some(unsafe { driver.question(Query::find(name)?.call, &[object, name.into()]) })
}

fn number(call: &CallInProgress, object: u64, name: u32) -> Option<u64> {
    ask(&call.driver(), object, name)?.number().ok()
}

fn text(call: &CallInProgress, object: u64, name: u32) -> Option<String> {
    let text = ask(&call.driver(), object, name)?.text().ok()?;
    Some(text.trim().chars().take(1024).collect())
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
    Fact::Queue {
        device,
        device_name: text(call, device, CL_DEVICE_NAME).unwrap_or_default(),
        in_order: flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
    }
}

fn kernel(call: &CallInProgress, handle: u64) -> Option<Fact> {
    let name = text(call, handle, CL_KERNEL_FUNCTION_NAME)?;
    let (model, cache) = (&call.thread.process.model, &call.thread.cache);
    let signature = tracing::signature_of_new_kernel(model, cache, call, Handle(handle), &name);
    let fact = |parameters| Fact::Kernel {
        handle,
        name: name.clone(),
        parameters,
    };
    let whole = signature.map(|it| fact(Parameter::all_of(it)));
    Some((whole.filter(|it| it.to_row().is_some())).unwrap_or_else(|| fact(Vec::new())))
}
