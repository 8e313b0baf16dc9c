//! The stages between a checked call and the driver, for runs that ask for more than checks.
//!
//! Each may change the arguments, make calls of its own or answer in the driver's place.

pub mod controls;
pub mod injection;
pub mod rehearsal;
pub mod sanitizer;
pub mod trace;

use crate::runtime::{CallInProgress, forward};
use clwhy_api::Words;
use clwhy_channel::Settings;
use clwhy_model::Check;

pub fn has_stages(settings: &Settings) -> bool {
    settings.rehearsal.is_on()
        || settings.kernels.is_some()
        || settings.trace.is_some()
        || settings.controls.concern_commands()
}

/// These stages ask the model about each call, and need it to have had a full look.
pub fn allows_fast_paths(settings: &Settings) -> bool {
    !settings.rehearsal.is_on()
        && settings.kernels.is_none()
        && settings.injection.is_none()
        && !settings.controls.concern_commands()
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
    let awaited = |words: &Words| match settings.controls.concern_commands() && !nested {
        true => controls::commands::perform(call, check, words, &sanitized),
        false => sanitized(words),
    };
    match settings.rehearsal.is_on() && !nested {
        true => rehearsal::perform(call, check, words, &awaited),
        false => awaited(words),
    }
}
