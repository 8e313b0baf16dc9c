//! The ways in, and the full path of a call: check first, then forward, then learn from the answer.

mod call_log;
mod entry;
mod fast_path;
mod heap_events;
mod layer;
mod lifetime;
mod unfollowed;

use crate::arch::Caller;
use crate::runtime::{
    Active, CallInProgress, Thread, attempt, debugger, forward, guarded, heap, outcome_of, routes,
};
use crate::stages::{self, controls, injection::INJECTOR, trace};
use clwhy_api::param::Meaning;
use clwhy_api::status::{CL_OUT_OF_RESOURCES, CL_SUCCESS};
use clwhy_api::{Address, CallId, Effect, Kind, Words};
use clwhy_model::{Outcome, Passage};

/// What a hook is given of the calling thread: None until its first call.
type Attached = Option<&'static Thread>;

#[inline(never)]
extern "C-unwind" fn full_path(caller: &Caller, id: CallId, attached: Attached) -> u64 {
    let route = routes::of_call(caller, id);
    let passing = attached.and_then(|it| Some((it, it.active.get().passing(id, route)?)));
    let Some((thread, passing)) = passing else {
        return begin(caller, id, route, attached);
    };
    let _restore = thread.activate(passing);
    pass_on(caller, id, route)
}

#[inline(always)]
fn pass_on(caller: &Caller, id: CallId, route: usize) -> u64 {
    match id.spec().params.len() {
        ..=6 => forward(route, id, caller.first_words::<6>()),
        // Launches and transfers.
        9 => forward(route, id, &caller.counted_words(9)[..9]),
        _ => forward(route, id, &caller.words(id)),
    }
}

#[inline(never)]
fn begin(caller: &Caller, id: CallId, route: usize, attached: Attached) -> u64 {
    let thread = match attached {
        Some(thread) => thread.process.is_checking().then_some(thread),
        None => lifetime::attach_thread(),
    };
    let Some(thread) = thread else {
        return pass_on(caller, id, route);
    };
    thread.notice_jump(1);
    let nested = thread.active.get() != Active::NONE;
    let _restore = thread.activate(Active::call(id, route));
    let mut words = caller.words(id);
    let (log, from) = (thread.log, caller.return_address);
    let entry = match id.spec().params.len() {
        ..=9 => log.begin(id, &words[..9], from),
        _ => log.begin(id, &words, from),
    };
    let call = &CallInProgress::new(thread, route, id, caller, entry);
    let settings = &thread.process.link.settings;
    match settings.controls.concern_programs() || settings.lifts.is_some() {
        true => edited(call, words, nested),
        false => checked(call, &mut words, nested),
    }
}

/// The stages that change a call before it is checked.
#[inline(never)]
fn edited(call: &CallInProgress, words: Words, nested: bool) -> u64 {
    let settings = &call.thread.process.link.settings;
    let controlled = |mut words| match settings.controls.concern_programs() {
        true => controls::programs::perform(call, words, &|mut it| checked(call, &mut it, nested)),
        false => checked(call, &mut words, nested),
    };
    match settings.lifts {
        Some(_) => stages::lifting::with_options(call, words, &controlled),
        None => controlled(words),
    }
}

/// Makes a call, and records it if there is a trace.
#[inline(always)]
fn traced(call: &CallInProgress, words: &[u64], make: impl FnOnce() -> Outcome) -> Outcome {
    let begin = || guarded(call.thread, || trace::begin(call, words)).flatten();
    let begun = if trace::is_on() { begin() } else { None };
    let outcome = make();
    if let Some(begun) = begun {
        guarded(call.thread, || begun.finish(call, words, outcome));
    }
    outcome
}

#[inline(always)]
fn new_passage<'a>(call: &'a CallInProgress, id: CallId, words: &'a Words) -> Passage<'a> {
    let (model, cache) = (&call.thread.process.model, &call.thread.cache);
    Passage::new(model, cache, call, id, words)
}

#[inline(never)]
fn checked(call: &CallInProgress, words: &mut Words, nested: bool) -> u64 {
    checked_as(call, call.id, words, nested)
}

/// A hook that passes a constant for the call's `id` gets code for that call alone.
#[inline(always)]
fn checked_as(call: &CallInProgress, id: CallId, words: &mut Words, nested: bool) -> u64 {
    let (thread, spec) = (call.thread, id.spec());
    // The model needs the status and the count even where the program does not ask for them.
    let mut spare = 0u32;
    let last = spec.params.len().wrapping_sub(1);
    let lend_spare = match spec.params.last() {
        Some((_, Meaning::StatusOut)) => words[last] == 0,
        Some((_, Meaning::CountOut)) => words[last] == 0 && words[last - 1] != 0,
        _ => false,
    };
    if lend_spare {
        words[last] = &raw mut spare as u64;
    }

    let words = &*words;
    let mut passage = new_passage(call, id, words);
    if let Some(injector) = INJECTOR.get().filter(|_| !nested) {
        let intercept = || injector.intercept(call, &mut passage, words);
        if let Some(returned) = thread.process.guard(intercept).flatten() {
            traced(call, words, || outcome_of(id, words, returned));
            debugger::stop_if_requested();
            return returned;
        }
    }
    let before = || {
        if routes::has_unhooked_function() {
            passage.check.note_gap(routes::gap());
        }
        call.note_stack_for_a_crash();
        if id == CallId::clEnqueueNDRangeKernel {
            call_log::note_sizes(call, words);
        }
        passage.before(nested);
    };
    thread.process.guard(before);
    debugger::stop_if_requested();

    let outcome @ Outcome { returned, status } = traced(call, words, || {
        let returned = match stages::are_any_on() {
            true => stages::perform(call, &passage.check, words, nested),
            false => forward(call.route, id, &words[..spec.params.len()]),
        };
        outcome_of(id, words, returned)
    });
    let is_refused = outcome.is_refusal(id);
    let implied = match is_refused {
        true => CL_OUT_OF_RESOURCES,
        false => CL_SUCCESS,
    };
    call.entry.finish(id, status.unwrap_or(implied));
    conclude(call, id, words, &mut passage, outcome);
    debugger::stop_if_requested();

    let (platform, name) = match id {
        CallId::clGetExtensionFunctionAddress if returned != 0 => (0, words[0]),
        CallId::clGetExtensionFunctionAddressForPlatform if returned != 0 => (words[0], words[1]),
        _ => return returned,
    };
    hook_extension(call, platform, Address(name), returned)
}

#[inline(always)]
fn conclude(
    call: &CallInProgress,
    id: CallId,
    words: &Words,
    passage: &mut Passage,
    outcome: Outcome,
) {
    let thread = call.thread;
    let after = || {
        let is_refused = outcome.is_refusal(id);
        if is_refused {
            // The driver may have refused without reading what the pointers lead to.
            thread.forget_pages();
        } else if id.spec().effect == Effect::Creates(Kind::Context) {
            thread.process.shared.note_context();
            thread
                .word(outcome.returned)
                .inspect(|table| heap::note_driver(*table));
        } else if matches!(
            id,
            CallId::clCreateKernel | CallId::clCreateKernelsInProgram
        ) {
            thread.process.shared.note_kernel();
        }
        passage.after(outcome);
        if !is_refused {
            call_log::note_results(call, id, words, outcome.returned);
        }
    };
    attempt(call, after);
}

#[cold]
fn hook_extension(call: &CallInProgress, platform: u64, name: Address, function: u64) -> u64 {
    // SAFETY: the driver has just read this C string.
    let name = unsafe { std::ffi::CStr::from_ptr(name.0 as *const _) };
    let Some(id) = name.to_str().ok().and_then(CallId::from_name) else {
        return unfollowed::stand_in(&name.to_string_lossy(), function as usize) as u64;
    };
    routes::extension(call.route, platform, id, function as usize)
        .map_or(function, |route| entry::stub(route, id) as u64)
}
