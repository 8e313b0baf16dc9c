//! The launch in progress, and the memory behind its arguments.

use crate::state::launching::{Given, Launching};
use crate::state::objects::{Kernel, Memory, Object, Queue, Target};
use crate::state::setting::Setting;
use crate::track::contents::written_by_host;
use crate::{Check, Site, lock};
use clwhy_api::constants::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
use clwhy_api::{Address, Handle};
use std::sync::Arc;

pub(super) fn is_in_order(queue: &Queue) -> bool {
    lock(&queue.flags).is_some_and(|it| it & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0)
}

/// None if the model does not know the launch's queue, kernel or sizes.
pub fn launching(check: &Check) -> Option<Launching> {
    let (queue, kernel) = (check.queue()?, check.get::<Kernel>(Handle(check.words[1]))?);
    let mut is_faulty = check.found_error();
    let memory = kernel.settings().map(|(_, setting)| match setting {
        Setting::Object { handle, serial } => {
            let object = check.object(handle);
            let object = object.filter(|it| it.serial == serial && it.is_held());
            is_faulty |= object.is_none();
            given_object(check, &object?)
        }
        Setting::Svm(pointer) => given_pointer(check, pointer),
        _ => {
            is_faulty |= matches!(setting, Setting::Unset);
            None
        }
    });
    let memory = memory.collect();
    Some(Launching {
        site: check.full_site(),
        device: queue.detail.device.as_ref()?.handle,
        program: kernel.object.owner.as_ref()?.handle,
        kernel: kernel.facts.name.clone(),
        in_order: is_in_order(&queue),
        waits: check.operands.waits.iter().map(|it| it.handle).collect(),
        numbers: check.launch_numbers(&kernel)?,
        memory,
        is_faulty,
        facts: kernel.facts.clone(),
    })
}

/// The place and the kernel of a launch that is being recorded into a command buffer. Every
/// revision of the extension has the kernel as its fourth argument.
pub fn recorded_launch(check: &Check) -> Option<(Site, Arc<str>)> {
    let kernel = check.object(Handle(check.words[3]))?;
    Some((
        check.full_site(),
        kernel.typed::<Kernel>()?.facts.name.clone(),
    ))
}

/// An instrumented kernel runs in this launch, and sees reads of unwritten memory through these
/// arguments. The rules that guess the same from the source then keep quiet.
pub fn note_checked_inside(check: &Check, watched: impl Iterator<Item = u32>) {
    let mask = watched.fold(0, |mask, index| mask | 1u64.unbounded_shl(index));
    check.notes.checked_inside.set(Some(mask));
}

pub fn given_object(check: &Check, object: &Arc<Object>) -> Option<Given> {
    let memory = object.typed::<Memory>()?;
    let (storage, offset) = memory.storage();
    let size = |it: &Memory| it.buffer_size().unwrap_or_default();
    Some(Given {
        noun: memory.noun().into(),
        born: object.born,
        flags: memory.flags,
        size: size(&memory),
        start: 0,
        image: memory.image().copied(),
        storage: (storage.handle.0, size(storage.typed::<Memory>()?.detail)),
        offset,
        written: written_by_host(check, &Target::Memory(object.clone())),
    })
}

pub fn given_pointer(check: &Check, pointer: Address) -> Option<Given> {
    let block = check.context()?.svm.containing(pointer)?;
    Some(Given {
        noun: "SVM block".into(),
        born: block.born,
        flags: 0,
        size: block.size,
        start: pointer.0 - block.start.0,
        image: None,
        storage: (block.start.0, block.size),
        offset: 0,
        written: written_by_host(check, &Target::Svm(block)),
    })
}
