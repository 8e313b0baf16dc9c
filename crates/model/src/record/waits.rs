//! Records flushes and waits, and finds the waits that rest on a command that was not flushed.

use crate::rules::events::unset_user_event;
use crate::rules::order::unflushed_command::{self, UnflushedCommand};
use crate::state::objects::{Event, Object, Queue, Ref};
use crate::state::order::VectorClock;
use crate::{Check, Model, Outcome, Site, Wait};
use clwhy_api::CallId;
use clwhy_api::status::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use std::sync::atomic::Ordering::Relaxed;

/// Some drivers finish a queue with its last reference, and a flush may wait for a user event.
#[inline]
pub fn release_may_block(model: &Model, queue: &Object) -> bool {
    queue.references() <= 1 || model.latest_user_event.load(Relaxed) != 0
}

/// Before the driver sees the call, since it may never come back.
#[inline]
pub fn anticipate(check: &Check) {
    let may_block = |queue: Ref<Queue>| release_may_block(check.model, queue.object);
    match check.id {
        CallId::clFlush => flush(check, false),
        CallId::clReleaseCommandQueue => flush(check, check.queue().is_none_or(may_block)),
        _ if check.blocks() => flush(check, true),
        _ => {}
    }
}

#[inline(never)]
fn flush(check: &Check, may_block: bool) {
    if let Some(queue) = check.queue() {
        queue.timeline.flush();
        note_wait_list(check, &queue, check.site());
    } else {
        let events = check.operands.waits.iter();
        let queues = events.filter_map(|event| event.owner_as::<Queue>());
        queues.for_each(|queue| queue.timeline.flush());
    }
    let awaited = may_block
        .then(|| check.awaited())
        .filter(|it| !it.is_empty());
    let wait = awaited.map(|it| Wait::new(check.site(), &it));
    let is_held_back = wait.as_ref().is_some_and(|it| !it.user_events.is_empty());
    (check.notes.began_behind_user_event).set(is_held_back && check.blocks());
    if wait.as_ref().is_some_and(|it| !it.launches.is_empty()) {
        check.notes.waiting_since.set(Some(check.host.now()));
    }
    check.host.note_wait(wait.as_ref());
}

#[inline]
pub fn conclude(check: &Check, outcome: Outcome) {
    if check.blocks() || check.id == CallId::clReleaseCommandQueue {
        end_wait(check, outcome);
    }
}

#[inline(never)]
fn end_wait(check: &Check, outcome: Outcome) {
    check.host.note_wait(None);
    if check.notes.began_behind_user_event.get() && !outcome.is_refusal(check.id) {
        let awaited = check.awaited();
        if let Some((key, fault)) = unset_user_event::check_returned(&awaited) {
            check.defer_at(key, || (check.full_site(), fault(check.site()).into()));
        }
    }
    // The wait did take place, though one of its commands failed.
    if outcome.status == Some(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) && check.blocks() {
        check.awaited().suppose_end();
    }
}

/// Notes what the events in a command's wait list hold back.
pub fn note_wait_list(check: &Check, queue: &Queue, site: Site) {
    for event in check.events() {
        if let Some(user_event) = &event.user_event {
            user_event.first_held.get_or_init(|| site);
        } else if (event.object.owner_as::<Queue>())
            .is_some_and(|it| !std::ptr::eq(it.detail, queue))
        {
            event.clock.note_dependent(event.object.born, site);
        }
    }
}

pub fn report_unflushed(check: &Check, fault: UnflushedCommand) {
    check.defer_at(fault.repeat_key(), || (fault.site(), fault.into()));
}

/// The host has waited for all of these.
pub fn require_flushed(check: &Check, awaited: &VectorClock) {
    if check.model.sees_order() {
        let origin = || (check.site(), check.host.thread());
        let faults = unflushed_command::check_wait(awaited, origin).into_iter();
        faults.flatten().for_each(|it| report_unflushed(check, it));
    }
}

/// For a wait outside the driver, which flushes nothing.
pub fn outside_driver(check: &Check, event: Ref<Event>) -> Wait {
    let (site, clock) = (check.site(), &event.clock);
    let mut wait = Wait::new(site, clock);
    let own = clock.head_as_dependency(event.object.born, site);
    wait.unflushed = own.or(wait.unflushed);
    wait
}

pub fn needs_program(event: Ref<Event>) -> bool {
    event.clock.has_unflushed() || event.clock.awaits_user_event()
}

/// If the program now waits for the callback, only a user event or a hang shows it.
pub fn callback(check: &Check, event: Ref<Event>) {
    if needs_program(event) {
        check.host.note_wait(Some(&outside_driver(check, event)));
    }
}
