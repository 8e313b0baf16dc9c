//! What the hooks and the stages both do with a call: pass it on, refuse it, read its outcome, and
//! keep a panic of ours from it.

use crate::runtime::{CallInProgress, Thread, routes};
use clwhy_api::status::CL_INVALID_OPERATION;
use clwhy_api::{CallId, Effect, Status, Words, call_function};
use clwhy_model::Outcome;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The stages that remain, and then the driver. It returns what the call returns.
pub type Next<'a> = &'a dyn Fn(&Words) -> u64;

#[inline(always)]
pub fn forward(route: usize, id: CallId, words: &[u64]) -> u64 {
    match routes::target(route, id) {
        // The program imports a function that its loader lacks, and without clwhy would have died here.
        0 => refuse(id, words, CL_INVALID_OPERATION),
        // SAFETY: the target is the loader's function for this call, and the words are the
        // arguments that the program passed to it.
        target => unsafe { call_function(target, words) },
    }
}

/// Answers in place of the driver.
#[cold]
pub fn refuse(id: CallId, words: &[u64], refusal: Status) -> u64 {
    let spec = id.spec();
    if spec.has_status_out()
        // SAFETY: `errcode_ret` is NULL or the program's variable.
        && let Some(status) = unsafe { (words[spec.params.len() - 1] as *mut i32).as_mut() }
    {
        *status = refusal.0;
    }
    match spec.effect {
        Effect::Creates(_) | Effect::Pointer | Effect::Nothing => 0,
        _ => refusal.0 as u64,
    }
}

/// Where the call has an `errcode_ret`, the words must hold one that is not NULL.
#[inline(always)]
pub fn outcome_of(id: CallId, words: &Words, returned: u64) -> Outcome {
    let spec = id.spec();
    let status = match spec.effect {
        // SAFETY: the driver has just written the status there.
        _ if spec.has_status_out() => Some(Status(unsafe {
            (words[spec.params.len() - 1] as *const i32).read_volatile()
        })),
        Effect::Pointer | Effect::Nothing => None,
        _ => Some(Status(returned as i32)),
    };
    Outcome { returned, status }
}

/// Like [`Process::guard`](super::Process::guard), for work that leaves `errno` alone.
#[inline(always)]
pub fn guarded<R>(thread: &Thread, work: impl FnOnce() -> R) -> Option<R> {
    let result = catch_unwind(AssertUnwindSafe(work));
    result
        .map_err(|panic| thread.process.give_up_after(panic))
        .ok()
}

/// The answer of our own code, unless that has failed, now or earlier.
pub fn consult<R>(call: &CallInProgress, question: impl FnOnce() -> Option<R>) -> Option<R> {
    if !call.thread.process.is_checking() {
        return None;
    }
    call.thread.process.guard(question)?
}

/// Like [`consult`], for work that has no answer.
pub fn attempt(call: &CallInProgress, work: impl FnOnce()) {
    if call.thread.process.is_checking() {
        call.thread.process.guard(work);
    }
}
