//! Records command buffers, and what their commands touch.

use super::create;
use crate::rules::process::gap::Gap;
use crate::state::objects::{
    AccessKind, Accesses, CommandBuffer, Detail, MemoryAccess, Ref, Revision, Target,
};
use crate::state::order::Command;
use crate::track::accesses;
use crate::{Check, lock, operands};
use clwhy_api::constants::*;
use clwhy_api::queries::CL_DEVICE_EXTENSIONS_WITH_VERSION;
use clwhy_api::{Handle, args};

pub fn created(check: &Check, handle: Handle, call: args::clCreateCommandBufferKHR) {
    let revision = || {
        let device = check.ask(check.queue()?.device.as_ref()?.handle);
        device.version_of(CL_DEVICE_EXTENSIONS_WITH_VERSION, "cl_khr_command_buffer")
    };
    let memory = check.memory();
    let flags = memory.property(call.properties, CL_COMMAND_BUFFER_FLAGS_KHR);
    let buffer = CommandBuffer {
        revision: revision().map(Revision),
        flags: flags.unwrap_or_default(),
        queue_count: call.num_queues,
        contents: Default::default(),
    };
    if !is_transparent(&buffer) {
        check.note_gap(Gap::CommandBuffer);
    }
    create(check, handle, Detail::CommandBuffer(Box::new(buffer)));
}

/// Whether it will do just what was seen being recorded, and on one queue.
fn is_transparent(buffer: &CommandBuffer) -> bool {
    buffer.revision.is_some()
        && buffer.queue_count == 1
        && buffer.flags & CL_COMMAND_BUFFER_MUTABLE_KHR == 0
}

pub fn recorded(check: &Check, buffer: Ref<CommandBuffer>) {
    let Some(recording) = operands::recording(check, buffer) else {
        return;
    };
    let mut accesses = Accesses::new();
    if is_transparent(&buffer) {
        operands::as_enqueued(check, buffer, &recording, |check| {
            accesses::of(check, check.kernel(), &mut accesses);
        });
    }
    let sync_point = check.memory().uint(recording.sync_point);
    let mut contents = lock(&buffer.contents);
    contents.accesses.extend(accesses);
    if let Some(point) = sync_point
        && let Err(position) = contents.sync_points.binary_search(&point)
    {
        contents.sync_points.insert(position, point);
    }
}

/// The buffer runs as one command, in which the order of its own is lost. So where it reads memory
/// that it may also write, the read no longer counts as one.
pub fn finalized(check: &Check, buffer: Ref<CommandBuffer>) {
    let site = check.site();
    let mut contents = lock(&buffer.contents);
    contents.finalized.get_or_insert(site);
    let accesses = &mut contents.accesses;
    let writes = accesses.iter().filter(|it| it.kind != AccessKind::Read);
    let written: rustc_hash::FxHashSet<_> = writes.map(storage).collect();
    for access in accesses {
        access.argument = None;
        if access.kind == AccessKind::Read && written.contains(&storage(access)) {
            access.kind = AccessKind::Unknown;
        }
    }
}

/// The same for all accesses that may share bytes.
fn storage(access: &MemoryAccess) -> u64 {
    match &access.target {
        Target::Memory(_) => access.memory().map_or(0, |it| it.root().0.handle().0),
        Target::Svm(block) => block.start.0,
        Target::Host(_) => 0,
    }
}

pub fn enqueued(check: &Check, command: &Command) {
    let call: args::clEnqueueCommandBufferKHR = check.words.into();
    if let Some(buffer) = check.get::<CommandBuffer>(call.command_buffer) {
        lock(&buffer.contents).latest_run = Some(command.clone());
        if buffer.queue_count > 1 {
            command.clock().suppose_end();
        }
    }
}
