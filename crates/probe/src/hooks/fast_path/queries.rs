//! Queries and kernel arguments, which drivers answer in nanoseconds. They get no stack.

use super::{conclude_refused, idle};
use crate::arch::Caller;
use crate::hooks::{Attached, call_log, checked, full_path, traced};
use crate::runtime::{Active, CallInProgress, FastHost, Thread, forward, guarded, routes};
use crate::stages::trace;
use clwhy_api::status::CL_SUCCESS;
use clwhy_api::{CallId, Status};
use clwhy_channel::shared::Entry;
use clwhy_model::{Outcome, fast_path};
use std::hint::cold_path;

pub extern "C-unwind" fn set_argument(caller: &Caller, _: CallId, attached: Attached) -> u64 {
    hook::<4>(caller, CallId::clSetKernelArg, attached)
}

pub extern "C-unwind" fn query(caller: &Caller, id: CallId, attached: Attached) -> u64 {
    hook::<5>(caller, id, attached)
}

/// For a call of `N` parameters. It uses only what the thread remembers, and so calls nothing
/// but the driver.
#[inline(always)]
fn hook<const N: usize>(caller: &Caller, id: CallId, attached: Attached) -> u64 {
    let Some(thread) = idle(attached) else {
        cold_path();
        return full_path(caller, id, attached);
    };
    let (model, words) = (&thread.process.model, caller.first_words::<N>());
    // First, since even reading an argument may be where the program crashes.
    let _restore = thread.activate_idle(Active::without_callbacks(id));
    let entry = thread.log.begin(id, words, caller.return_address);
    let is_in_order = |_: &usize| {
        let take =
            || fast_path::take_brief(model, &thread.cache, &FastHost::<false>(thread), id, words);
        guarded(thread, take) == Some(true)
    };
    match routes::at_once(caller).filter(is_in_order) {
        Some(route) if !trace::is_on() => make::<N>(caller, id, thread, route, entry),
        Some(route) => {
            cold_path();
            make_traced::<N>(caller, id, thread, route, entry)
        }
        None => search_further::<N>(caller, id, thread, entry),
    }
}

#[cold]
#[inline(never)]
fn search_further<const N: usize>(
    caller: &Caller,
    id: CallId,
    thread: &'static Thread,
    entry: Entry,
) -> u64 {
    let (route, words) = (routes::of_call(caller, id), caller.first_words::<N>());
    let (model, host) = (&thread.process.model, FastHost::<true>(thread));
    let take = || fast_path::take_brief(model, &thread.cache, &host, id, words);
    match guarded(thread, take) {
        Some(true) if !trace::is_on() => make::<N>(caller, id, thread, route, entry),
        Some(true) => make_traced::<N>(caller, id, thread, route, entry),
        _ => {
            let call = CallInProgress::new(thread, route, id, caller, entry);
            checked(&call, &mut call.words(), false)
        }
    }
}

#[inline(always)]
fn make<const N: usize>(
    caller: &Caller,
    id: CallId,
    thread: &'static Thread,
    route: usize,
    entry: Entry,
) -> u64 {
    let words = caller.first_words::<N>();
    let returned = forward(route, id, words);
    match Status(returned as i32) {
        CL_SUCCESS => {
            finish(entry, id, words);
            returned
        }
        _ => refused(caller, thread, entry, returned),
    }
}

#[inline(never)]
fn make_traced<const N: usize>(
    caller: &Caller,
    id: CallId,
    thread: &'static Thread,
    route: usize,
    entry: Entry,
) -> u64 {
    let words = caller.first_words::<N>();
    let call = &CallInProgress::new(thread, route, id, caller, entry);
    let driver = |words: &[u64]| forward(route, id, &words[..N]);
    let make = || {
        let returned = match id != CallId::clSetKernelArg && trace::may_reveal_timing(words[1]) {
            true => trace::perform(call, &call.words(), &|words| driver(words)),
            false => driver(words),
        };
        let status = Some(Status(returned as i32));
        Outcome { returned, status }
    };
    match traced(call, words, make) {
        outcome if outcome.is_refusal(id) => conclude_refused(call, &call.words(), outcome),
        outcome => {
            finish(entry, id, words);
            outcome.returned
        }
    }
}

#[inline(always)]
fn finish(entry: Entry, id: CallId, words: &[u64]) {
    if id == CallId::clSetKernelArg {
        call_log::note_argument(entry, words);
    }
    entry.finish_at_once(id);
}

#[cold]
#[inline(never)]
fn refused(caller: &Caller, thread: &'static Thread, entry: Entry, returned: u64) -> u64 {
    let (id, status) = (caller.call(), Some(Status(returned as i32)));
    let call = CallInProgress::new(thread, routes::of_call(caller, id), id, caller, entry);
    conclude_refused(&call, &call.words(), Outcome { returned, status })
}
