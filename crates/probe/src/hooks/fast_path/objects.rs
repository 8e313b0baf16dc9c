//! New buffers, launches, retains and releases. Their stacks are kept where a finding may point to them.

use super::{conclude_refused, idle};
use crate::arch::Caller;
use crate::hooks::{
    Attached, call_log, checked, checked_as, conclude, full_path, new_passage, traced,
};
use crate::runtime::{Active, CallInProgress, debugger, forward, guarded, routes};
use crate::stages::{self, trace};
use clwhy_api::status::CL_SUCCESS;
use clwhy_api::{CallId, Handle, Kind, Status, Words};
use clwhy_model::Outcome;
use clwhy_model::fast_path::{self, Released};
use clwhy_model::host::CallOrigin;

/// Runs `work` as the call, of `N` parameters, unless the thread is in another.
#[inline(always)]
fn as_call<const N: usize>(
    caller: &Caller,
    id: CallId,
    attached: Attached,
    work: impl FnOnce(&CallInProgress, &mut Words) -> u64,
) -> u64 {
    let is_allowed = stages::allow_fast_paths() && !routes::has_unhooked_function();
    let Some(thread) = idle(attached).filter(|_| is_allowed) else {
        return full_path(caller, id, attached);
    };
    let route = routes::of_call(caller, id);
    let _restore = thread.activate_idle(Active::call(id, route));
    let mut words = caller.counted_words(N);
    let entry = thread.log.begin(id, &words[..N], caller.return_address);
    let call = CallInProgress::new(thread, route, id, caller, entry);
    work(&call, &mut words)
}

/// Of the stages, only the trace's allows fast paths.
#[inline(always)]
fn make<const N: usize>(
    call: &CallInProgress,
    words: &Words,
    status: impl Fn(u64) -> Status,
) -> Outcome {
    let driver = |words: &Words| forward(call.route, call.id, &words[..N]);
    let outcome = |returned| Outcome {
        returned,
        status: Some(status(returned)),
    };
    match trace::is_on() {
        false => outcome(driver(words)),
        true => out_of_line(|| {
            traced(call, words, || {
                outcome(trace::perform(call, words, &driver))
            })
        }),
    }
}

/// Keeps rare work out of its caller's code and registers.
#[inline(never)]
fn out_of_line<R>(work: impl FnOnce() -> R) -> R {
    work()
}

pub extern "C-unwind" fn new_buffer(caller: &Caller, _: CallId, attached: Attached) -> u64 {
    const STATUS: usize = 4;
    let work = |call: &CallInProgress, words: &mut Words| {
        let (thread, model) = (call.thread, &call.thread.process.model);
        let try_fast_path = || {
            let buffer = fast_path::plain_buffer(model, &thread.cache, (&*words).into())?;
            call.note_stack_for_a_crash();
            Some((buffer, call.stack()))
        };
        let Some((buffer, stack)) = thread.process.guard(try_fast_path).flatten() else {
            return checked(call, words, false);
        };
        let mut spare = 0i32;
        if words[STATUS] == 0 {
            words[STATUS] = &raw mut spare as u64;
        }
        // SAFETY: the driver has just written the status there.
        let status = |_| Status(unsafe { (words[STATUS] as *const i32).read_volatile() });
        let outcome = make::<5>(call, words, status);
        if outcome.status != Some(CL_SUCCESS) {
            return conclude_refused(call, words, outcome);
        }
        call.entry.finish(call.id, CL_SUCCESS);
        call_log::name(call, Kind::Mem, outcome.returned);
        let handle = Handle(outcome.returned);
        let add = || fast_path::add_buffer(model, &thread.cache, buffer, handle, stack);
        thread.process.guard(add);
        outcome.returned
    };
    as_call::<5>(caller, CallId::clCreateBuffer, attached, work)
}

/// The model knows its fast path, so this only spares it the code for other calls.
pub extern "C-unwind" fn launch(caller: &Caller, _: CallId, attached: Attached) -> u64 {
    const ID: CallId = CallId::clEnqueueNDRangeKernel;
    as_call::<9>(caller, ID, attached, |call, words| {
        checked_as(call, ID, words, false)
    })
}

pub extern "C-unwind" fn retain(caller: &Caller, id: CallId, attached: Attached) -> u64 {
    let work = |call: &CallInProgress, words: &mut Words| {
        let (thread, model) = (call.thread, &call.thread.process.model);
        let find = || fast_path::plain_retain(model, &thread.cache, id, Handle(words[0]));
        let Some(record) = guarded(thread, find).flatten() else {
            return checked(call, words, false);
        };
        let outcome = make::<1>(call, words, |returned| Status(returned as i32));
        if outcome.status != Some(CL_SUCCESS) {
            return conclude_refused(call, words, outcome);
        }
        call.entry.finish(id, CL_SUCCESS);
        record();
        outcome.returned
    };
    as_call::<1>(caller, id, attached, work)
}

pub extern "C-unwind" fn release(caller: &Caller, id: CallId, attached: Attached) -> u64 {
    let work = |call: &CallInProgress, words: &mut Words| {
        let (thread, model) = (call.thread, &call.thread.process.model);
        let release = || {
            fast_path::plain_release(model, &thread.cache, id, Handle(words[0]), || call.stack())
        };
        let Some(released) = thread.process.guard(release).flatten() else {
            return checked(call, words, false);
        };
        let status = |returned| Status(returned as i32);
        let outcome = make::<1>(call, words, status);
        call.entry.finish(id, status(outcome.returned));
        match outcome.is_refusal(id) || released.has_consequences() {
            true => follow_up(call, words, released, outcome),
            false => released.finish(&thread.cache),
        }
        outcome.returned
    };
    as_call::<1>(caller, id, attached, work)
}

#[inline(never)]
fn follow_up(call: &CallInProgress, words: &Words, released: Released, outcome: Outcome) {
    let mut passage = new_passage(call, call.id, words);
    passage.take_over(released);
    conclude(call, call.id, words, &mut passage, outcome);
    debugger::stop_if_requested();
}
