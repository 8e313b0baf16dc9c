//! Hooks for calls that are plainly in order, and so skip the rules. The model's `fast_path` holds
//! their conditions. If the driver refuses such a call, it is inspected in full after all.

pub mod objects;
pub mod queries;

use super::{Attached, conclude, new_passage};
use crate::runtime::{Active, CallInProgress, debugger};
use clwhy_api::Words;
use clwhy_api::status::CL_OUT_OF_RESOURCES;
use clwhy_model::Outcome;

/// The thread, if it is in no call. A probe that has given up never gets here.
#[inline(always)]
fn idle(attached: Attached) -> Attached {
    attached.filter(|it| it.active.get() == Active::NONE)
}

#[cold]
#[inline(never)]
fn conclude_refused(call: &CallInProgress, words: &Words, outcome: Outcome) -> u64 {
    (call.entry).finish(call.id, outcome.status.unwrap_or(CL_OUT_OF_RESOURCES));
    conclude(
        call,
        call.id,
        words,
        &mut new_passage(call, call.id, words),
        outcome,
    );
    debugger::stop_if_requested();
    outcome.returned
}
