//! Waits for a command within the call that enqueues it.

use super::buffers::LaunchDump;
use super::{settings, state, tell};
use crate::runtime::{CallInProgress, Next, attempt, consult, outcome_of};
use clwhy_api::CallId::*;
use clwhy_api::param::Meaning;
use clwhy_api::queries::CL_EVENT_COMMAND_EXECUTION_STATUS;
use clwhy_api::status::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use clwhy_api::{Address, Functions, Handle, Status, Words};
use clwhy_channel::controls::{ControlMessage, Moment};
use clwhy_model::host::{CallOrigin, ProgramMemory};
use clwhy_model::{Check, controls};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

pub fn perform(call: &CallInProgress, check: &Check, words: &Words, next: Next) -> u64 {
    let state = state();
    if matches!(
        call.id,
        clEnqueueWaitSemaphoresKHR | clCreateEventFromGLsyncKHR | clCreateEventFromEGLSyncKHR
    ) {
        state.has_foreign_waits.store(true, Relaxed);
    }
    let event_out = call.id.spec().position(Meaning::EventOut);
    let command =
        event_out.zip(event_out.and_then(|_| consult(call, || controls::command_queue(check))));
    let Some((event_out, (queue, is_free))) = command else {
        return next(words);
    };
    // OpenCL forbids a wait in a callback.
    let is_safe = || Some(!state.has_foreign_waits.load(Relaxed) && !call.is_called_by_driver());
    let can_wait = is_free && consult(call, is_safe) == Some(true);
    let is_work = !matches!(
        call.id,
        clEnqueueMarker | clEnqueueMarkerWithWaitList | clEnqueueBarrierWithWaitList
    );
    let is_wanted = is_work && settings(call).waits_for_each;
    if is_wanted && !can_wait && !state.has_skipped_a_wait.swap(true, Relaxed) {
        consult(call, || tell(call, ControlMessage::NotWaited));
    }
    let dump = consult(call, || {
        LaunchDump::begin(call, check, words, queue, can_wait)
    });
    let waits = dump.is_some() || (is_wanted && can_wait);

    let (mut passed, mut spare) = (*words, 0u64);
    if waits && passed[event_out] == 0 {
        passed[event_out] = &raw mut spare as u64;
    }
    let start = Instant::now();
    let outcome = outcome_of(call.id, &passed, next(&passed));
    if outcome.is_refusal(call.id) {
        return outcome.returned;
    }
    attempt(call, || {
        let driver = call.driver();
        // A command on another queue that waits for this one may be waited for next.
        // SAFETY: the driver has just accepted the queue.
        let _ = unsafe { driver.clFlush(queue) };
        let Some(event) = call.word(Address(passed[event_out])).filter(|_| waits) else {
            return;
        };
        match (wait(call, Handle(event)), dump) {
            (Some(failure), _) => controls::report_failed_command(check, failure, start.elapsed()),
            (None, Some(dump)) => dump.write(Moment::After, &[Handle(event)]),
            (None, None) => {}
        }
        if words[event_out] == 0 {
            // SAFETY: the event is the probe's own.
            let _ = unsafe { driver.clReleaseEvent(Handle(event)) };
        }
    });
    outcome.returned
}

/// The error that the command ends with, if any.
fn wait(call: &CallInProgress, event: Handle) -> Option<Status> {
    let driver = call.driver();
    // SAFETY: the driver has just made the event, and the program does not have it yet.
    let (waited, ended) = unsafe {
        let state = driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS);
        (driver.clWaitForEvents(&[event]), state.number())
    };
    let errors = [ended.ok(), waited.err().map(|it| it.status.0)];
    // That code says only that something failed.
    let errors = errors
        .into_iter()
        .flatten()
        .filter(|it| *it < 0)
        .map(Status);
    errors.min_by_key(|it| *it == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
}
