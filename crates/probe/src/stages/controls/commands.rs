//! Waits for a command within the call that enqueues it.

use super::buffers::LaunchDump;
use super::capture::{self, LaunchCapture};
use super::{settings, state, tell};
use crate::runtime::{CallInProgress, Next, attempt, consult, outcome_of};
use clwhy_api::CallId::*;
use clwhy_api::Kind;
use clwhy_api::param::Meaning;
use clwhy_api::queries::CL_EVENT_COMMAND_EXECUTION_STATUS;
use clwhy_api::status::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use clwhy_api::{Address, Functions, Handle, Status, Words};
use clwhy_channel::controls::{ControlMessage, Moment};
use clwhy_model::host::{CallOrigin, ProgramMemory};
use clwhy_model::lock;
use clwhy_model::{Check, controls};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

pub fn perform(call: &CallInProgress, check: &Check, words: &Words, next: Next) -> u64 {
    let state = state();
    note_foreign_waits(call);
    let event_out = call.id.spec().position(Meaning::EventOut);
    let command =
        event_out.zip(event_out.and_then(|_| consult(call, || controls::command_queue(check))));
    let Some((event_out, (queue, is_free))) = command else {
        return next(words);
    };
    let chosen = consult(call, || capture::choose(call, check));
    if chosen.is_none() && !settings(call).waits_for_each && !settings(call).dumps_buffers {
        lock(&state.unflushed).insert(queue);
        return next(words);
    }
    let can_wait = is_free && may_wait(call);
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
    let capture = consult(call, || {
        begin_capture(call, check, words, chosen?, can_wait)
    });
    let waits = dump.is_some() || capture.is_some() || (is_wanted && can_wait);

    let (mut passed, mut spare) = (*words, 0u64);
    if waits && passed[event_out] == 0 {
        passed[event_out] = &raw mut spare as u64;
    }
    let start = Instant::now();
    let outcome = outcome_of(call.id, &passed, next(&passed));
    if outcome.is_refusal(call.id) {
        attempt(call, || capture.iter().for_each(LaunchCapture::fail));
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
        if let Some(failure) = wait(call, Handle(event)) {
            controls::report_failed_command(check, failure, start.elapsed());
            capture.inspect(|it| it.fail());
        } else {
            dump.inspect(|it| it.write(Moment::After, &[Handle(event)]));
            capture.inspect(|it| _ = it.write(Moment::After, &[Handle(event)]));
        }
        if words[event_out] == 0 {
            // SAFETY: the event is the probe's own.
            let _ = unsafe { driver.clReleaseEvent(Handle(event)) };
        }
    });
    outcome.returned
}

fn begin_capture<'a>(
    call: &'a CallInProgress<'a>,
    check: &Check,
    words: &Words,
    chosen: (Arc<str>, u64),
    can_wait: bool,
) -> Option<LaunchCapture<'a>> {
    if !can_wait {
        capture::miss(
            call,
            &chosen.0,
            None,
            "it is held back by a user event or another API, or is made in a callback",
        );
        return None;
    }
    flush_all(call);
    LaunchCapture::begin(call, check, words, chosen)
}

pub(super) fn note_foreign_waits(call: &CallInProgress) {
    if matches!(
        call.id,
        clEnqueueWaitSemaphoresKHR | clCreateEventFromGLsyncKHR | clCreateEventFromEGLSyncKHR
    ) {
        state().has_foreign_waits.store(true, Relaxed);
    }
}

pub(super) fn may_wait(call: &CallInProgress) -> bool {
    // OpenCL forbids a wait in a callback.
    let is_safe = || Some(!state().has_foreign_waits.load(Relaxed) && !call.is_called_by_driver());
    consult(call, is_safe) == Some(true)
}

pub(super) fn flush_all(call: &CallInProgress) {
    let queues = std::mem::take(&mut *lock(&state().unflushed));
    for queue in queues
        .into_iter()
        .filter(|it| call.live_context(Kind::Queue, it.0).is_some())
    {
        // SAFETY: the model knows it as a live queue.
        _ = unsafe { call.driver().clFlush(queue) };
    }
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
