//! Passes a launch on with another kernel or more events, and reads what it leaves.

use super::Stage;
use super::readback::{ReadRequest, Readback};
use crate::runtime::Next;
use crate::runtime::driver::Owned;
use clwhy_api::CallId::clRetainEvent;
use clwhy_api::param::Meaning;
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
    kernel: u64,
    after: &[u64],
) -> (u64, Option<Owned>) {
    let (mut words, mut event, out) = (*stage.words, 0u64, event_position(stage));
    let wanted = std::mem::replace(&mut words[out], &raw mut event as u64) as *mut u64;
    let waits = launching.waits.iter().map(|it| it.0);
    let waits: Vec<_> = waits.chain(after.iter().copied()).collect();
    if !launching.in_order {
        [words[out - 2], words[out - 1]] = clwhy_api::counted(&waits);
    }
    words[1] = kernel;
    let returned = next(&words);
    if !stage.is_accepted(returned) {
        return (returned, None);
    }
    let driver = &stage.context.driver;
    if !wanted.is_null() {
        driver.call(clRetainEvent, &[event]);
        // SAFETY: the driver would have put the event there.
        unsafe { wanted.write_unaligned(event) };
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
    Readback::begin(
        &stage.context.driver,
        stage.words[0],
        Some(launch),
        &waits,
        it,
    )
}

pub fn read_later(stage: Stage, in_order: bool, launch: Owned, after: &[Owned], it: ReadRequest) {
    if let Some(readback) = read(stage, in_order, launch, after, it) {
        stage
            .context
            .readbacks
            .add(stage.words[0], in_order, readback);
    }
}
