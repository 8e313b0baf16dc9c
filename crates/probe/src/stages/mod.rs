//! The stages between a checked call and the driver, for runs that ask for more than checks.
//!
//! Each may change the arguments, make calls of its own or answer in the driver's place. Each keeps
//! its own state, and none knows another.

mod choice;
pub mod controls;
pub mod injection;
pub mod lifting;
mod rehearsal;
mod sanitizer;
pub mod trace;

use crate::runtime::{CallInProgress, forward};
use clwhy_api::{CallId, Words};
use clwhy_channel::Settings;
use clwhy_model::Check;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static ARE_ANY_ON: AtomicBool = AtomicBool::new(false);
static ALLOW_FAST_PATHS: AtomicBool = AtomicBool::new(false);

/// Once in each process. Returns the calls that a stage must see, and so may take no fast path.
pub fn start(settings: &Settings) -> Vec<CallId> {
    // These ask the model about each call, and need it to have had a full look.
    let use_model = settings.rehearsal.is_on()
        || settings.kernels.is_some()
        || settings.controls.concern_commands();
    let lifts = settings.lifts.is_some();
    ARE_ANY_ON.store(use_model || lifts || settings.trace.is_some(), Relaxed);
    ALLOW_FAST_PATHS.store(!use_model && settings.injection.is_none(), Relaxed);
    let needed = [
        rehearsal::needed_calls(&settings.rehearsal),
        if lifts { lifting::NEEDED_CALLS } else { &[] },
        controls::start(&settings.controls),
        injection::start(settings.injection.as_ref()),
        sanitizer::start(settings.kernels.as_ref()),
    ];
    let holds_commands = use_model || lifts || settings.profiles();
    trace::start(settings.trace.as_ref(), holds_commands);
    needed.concat()
}

/// Whether [`perform`] does more than call the driver.
#[inline(always)]
pub fn are_any_on() -> bool {
    ARE_ANY_ON.load(Relaxed)
}

#[inline(always)]
pub fn allow_fast_paths() -> bool {
    ALLOW_FAST_PATHS.load(Relaxed)
}

/// A nested call comes from a callback, or is the driver's own.
#[inline(never)]
pub fn perform(call: &CallInProgress, check: &Check, words: &Words, nested: bool) -> u64 {
    let settings = &call.thread.process.link.settings;
    let count = call.id.spec().params.len();
    let driver = |words: &Words| forward(call.route, call.id, &words[..count]);
    let profiled = |words: &Words| match settings.trace {
        Some(_) => trace::perform(call, words, &driver),
        None => driver(words),
    };
    let sanitized = |words: &Words| match settings.kernels {
        Some(_) => sanitizer::perform(call, check, words, &profiled),
        None => profiled(words),
    };
    if settings.profiles() && !nested {
        controls::samples::before(call, check, words);
    }
    let awaited = |words: &Words| match settings.controls.concern_commands() && !nested {
        true => controls::commands::perform(call, check, words, &sanitized),
        false => sanitized(words),
    };
    match settings.rehearsal.is_on() && !nested {
        true => rehearsal::perform(call, check, words, &awaited),
        false if settings.lifts.is_some() => lifting::perform(call, check, words, &awaited),
        false => awaited(words),
    }
}
