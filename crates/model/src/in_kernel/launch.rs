//! The launch in progress, and the memory behind its arguments.

use crate::state::launching::{Launching, TrackedMemory};
use crate::state::objects::{Kernel, Memory, Object, Program, Queue, Target};
use crate::state::setting::Setting;
use crate::track::contents::written_by_host;
use crate::{Check, Site, lock};
use clwhy_api::constants::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
use clwhy_api::queries::CL_SAMPLER_FILTER_MODE;
use clwhy_api::queries::{CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_NORMALIZED_COORDS};
use clwhy_api::{Address, Handle, Kind, Words};
use clwhy_launch::{KernelArgument, Launch, MemoryView, Sampler};
use std::sync::Arc;

pub(super) fn is_in_order(queue: &Queue) -> bool {
    lock(&queue.flags).is_some_and(|it| it & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0)
}

/// None if the model does not know the launch's queue, kernel or sizes. `words` are the call's
/// arguments as they are now, since a rehearsal may have chosen the group size.
pub fn launching(check: &Check, words: &Words) -> Option<Launching> {
    let (queue, kernel) = (check.queue()?, check.get::<Kernel>(Handle(words[1]))?);
    let device = queue.detail.device.as_ref()?.handle;
    let program = kernel.object.owner.as_ref()?;
    let extras = lock(&kernel.extras).clone();
    let count = kernel.facts.argument_count() as usize;
    let mut calls = extras.calls.into_iter();
    let built = program.typed::<Program>()?;
    let code = built.code_for(device);
    let mut it = Launching {
        launch: Launch {
            kernel: kernel.facts.name.clone(),
            range: check.range(words)?,
            arguments: Vec::with_capacity(count),
            exec_info: extras.exec_info,
        },
        site: check.full_site(),
        device,
        program: program.handle,
        il: code
            .as_ref()
            .is_none_or(|it| it.builds.is_err())
            .then(|| built.il())
            .flatten(),
        code,
        in_order: is_in_order(&queue),
        waits: check.operands.waits.iter().map(|it| it.handle).collect(),
        memory: Vec::with_capacity(count),
        set_at: Vec::with_capacity(count),
        is_faulty: check.found_error(),
        changed_by: extras.changed_by,
        facts: kernel.facts.clone(),
    };
    for (_, setting) in kernel.settings() {
        let call = calls.next().flatten().filter(|_| !setting.is_whole());
        it.set_at.push(call.as_ref().and_then(|it| it.site));
        let mut argument =
            KernelArgument::from(call.map_or_else(|| setting.passed(), |it| it.passed));
        let mut memory = None;
        match setting {
            Setting::Object { handle, serial } => match check.object(handle) {
                Some(object) if object.serial == serial && object.is_held() => {
                    memory = tracked_object(check, &object);
                    argument.sampler = sampler(check, &object);
                }
                _ => it.is_faulty = true,
            },
            Setting::Svm(pointer) => memory = tracked_block(check, pointer),
            Setting::DeviceAddress(address) => memory = tracked_address(check, address),
            _ => it.is_faulty |= setting == Setting::Unset,
        }
        argument.memory = memory.as_ref().map(|it| it.view);
        it.memory.push(memory);
        it.launch.arguments.push(argument);
    }
    Some(it)
}

fn sampler(check: &Check, object: &Object) -> Option<Sampler> {
    let sampler = (object.kind() == Kind::Sampler).then(|| check.ask(object.handle))?;
    Some(Sampler {
        normalized: sampler.number(CL_SAMPLER_NORMALIZED_COORDS)? != 0,
        addressing: sampler.number(CL_SAMPLER_ADDRESSING_MODE)? as u32,
        filter: sampler.number(CL_SAMPLER_FILTER_MODE)? as u32,
    })
}

/// The place and the kernel of a launch that is being recorded into a command buffer. Every
/// revision of the extension has the kernel as its fourth argument.
pub fn recorded_launch(check: &Check) -> Option<(Site, Arc<str>)> {
    let kernel = check.object(Handle(check.words[3]))?;
    let name = kernel.typed::<Kernel>()?.facts.name.clone();
    Some((check.full_site(), name))
}

/// An instrumented kernel runs in this launch, and sees reads of unwritten memory through these
/// arguments. The rules that guess the same from the source then keep quiet.
pub fn note_checked_inside(check: &Check, watched: impl Iterator<Item = u32>) {
    let mask = watched.fold(0, |mask, index| mask | 1u64.unbounded_shl(index));
    check.notes.checked_inside.set(Some(mask));
}

pub fn tracked_object(check: &Check, object: &Arc<Object>) -> Option<TrackedMemory> {
    let memory = object.typed::<Memory>()?;
    let (storage, offset) = memory.storage();
    let size = |it: &Memory| it.buffer_size().unwrap_or_default();
    Some(TrackedMemory {
        noun: memory.noun().into(),
        born: object.born,
        view: MemoryView {
            flags: memory.flags,
            size: size(&memory),
            start: 0,
            image: memory.image().copied(),
            storage: storage.handle.0,
            storage_size: size(storage.typed::<Memory>()?.detail),
            offset,
        },
        written: written_by_host(check, &Target::Memory(object.clone())),
    })
}

fn tracked_address(check: &Check, address: Address) -> Option<TrackedMemory> {
    let (buffer, start) = check.context()?.device_addresses.containing(address)?;
    let mut tracked = tracked_object(check, &buffer)?;
    tracked.view.start = start;
    Some(tracked)
}

pub fn tracked_block(check: &Check, pointer: Address) -> Option<TrackedMemory> {
    let block = check.context()?.svm.containing(pointer)?;
    Some(TrackedMemory {
        noun: block.kind.noun().into(),
        born: block.born,
        view: MemoryView {
            flags: block.flags,
            size: block.size,
            start: pointer.0 - block.start.0,
            storage: block.start.0,
            storage_size: block.size,
            ..MemoryView::default()
        },
        written: written_by_host(check, &Target::Svm(block)),
    })
}
