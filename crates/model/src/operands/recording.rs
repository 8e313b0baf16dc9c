//! A call that records into a command buffer, read as the command that it stands for.

use super::resolve_from;
use crate::Check;
use crate::state::objects::{CommandBuffer, Ref, Revision};
use clwhy_api::param::Meaning;
use clwhy_api::{Address, CallId, Words};

/// The arguments of a recording call, in the layout of the driver's revision.
pub struct RecordedCommand {
    /// The call that would enqueue this command, and its arguments.
    command: CallId,
    words: Words,
    /// None in a revision that has no such parameter.
    pub properties: Option<Address>,
    pub wait_count: u32,
    pub wait_list: Address,
    pub sync_point: Address,
    pub mutable_handle: Address,
}

pub fn recording(check: &Check, buffer: Ref<CommandBuffer>) -> Option<RecordedCommand> {
    let command = check.id.recorded()?;
    let has_properties =
        command == CallId::clEnqueueNDRangeKernel || buffer.revision? >= Revision::PROPERTIES;
    let mut given = check.words[2..].iter().copied();
    let mut next = || given.next().unwrap_or_default();
    let properties = has_properties.then(|| Address(next()));
    let mut words = Words::default();
    words[0] = buffer.object.owner.as_ref()?.handle.0;
    for (word, (_, meaning)) in words.iter_mut().zip(command.spec().params).skip(1) {
        match meaning {
            Meaning::WaitCount => break,
            Meaning::Blocking => {}
            _ => *word = next(),
        }
    }
    Some(RecordedCommand {
        command,
        words,
        properties,
        wait_count: next() as u32,
        wait_list: Address(next()),
        sync_point: Address(next()),
        mutable_handle: Address(next()),
    })
}

/// Lends `work` a check of the recorded command. What it finds, it finds at this call.
pub fn as_enqueued(
    check: &Check,
    buffer: Ref<CommandBuffer>,
    recording: &RecordedCommand,
    work: impl FnOnce(&Check),
) {
    check.of_recorded(recording.command, &recording.words, |check| {
        // The buffer keeps its queue, even one that the program has released.
        check
            .call
            .operands
            .objects
            .extend(buffer.object.owner.clone());
        resolve_from(check, 1);
        work(check);
    });
}
