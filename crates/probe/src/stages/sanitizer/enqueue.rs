//! Passes a launch on with another kernel or more events, and reads what it leaves.

use super::Stage;
use super::readback::{ReadRequest, Readback};
use crate::runtime::Next;
use crate::runtime::driver::{Commands, Owned};
use clwhy_api::param::Meaning;
use clwhy_api::{Functions, Handle};
use clwhy_model::in_kernel::Launching;

/// Where the call has its event, which follows its wait list.
pub fn event_position(stage: Stage) -> usize {
    let position = stage.call.id.spec().position(Meaning::EventOut);
    position.unwrap_or_default()
}

/// Passes the launch on with this kernel, and after these events too. If it is accepted, also
/// returns a reference to its event, which is the one that the program gets.
pub fn enqueue(
    stage: Stage,
    next: Next,
    launching: &Launching,
    kernel: Handle,
    after: &[Handle],
) -> (u64, Option<Owned>) {
    let (mut words, mut event, out) = (*stage.words, Handle::NULL, event_position(stage));
    let wanted = std::mem::replace(&mut words[out], &raw mut event as u64) as *mut Handle;
    let waits = [&launching.waits, after].concat();
    if !launching.in_order {
        [words[out - 2], words[out - 1]] = clwhy_api::counted(&waits);
    }
    words[1] = kernel.0;
    let returned = next(&words);
    if !stage.is_accepted(returned) {
        return (returned, None);
    }
    let driver = stage.driver();
    if !wanted.is_null() {
        // SAFETY: the event is new, and the driver would have put it there.
        unsafe {
            _ = driver.clRetainEvent(event);
            wanted.write_unaligned(event);
        }
    }
    (returned, Some(driver.event(event)))
}

/// Begins a read that follows the launch and the commands `after` it.
pub fn read(
    stage: Stage,
    in_order: bool,
    launch: Owned,
    after: &[Owned],
    it: ReadRequest,
) -> Option<Readback> {
    let waits = after.iter().chain([&launch]).filter(|_| !in_order);
    let waits: Vec<_> = waits.map(|it| it.handle).collect();
    let commands = Commands::new(stage.driver(), stage.queue(), &waits);
    Readback::begin(commands, Some(launch.into()), it)
}

pub fn read_later(stage: Stage, in_order: bool, launch: Owned, after: &[Owned], it: ReadRequest) {
    if let Some(readback) = read(stage, in_order, launch, after, it) {
        let readbacks = &stage.context.readbacks;
        readbacks.add(stage.queue(), in_order, readback);
    }
}
