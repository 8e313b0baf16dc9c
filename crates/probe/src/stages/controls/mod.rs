//! Dumps, edits and waits that the user has asked for.

mod buffers;
mod capture;
pub mod commands;
mod live_program;
pub mod programs;
mod reader;
pub mod samples;

use crate::runtime::{CallInProgress, PerProcess};
use clwhy_api::CallId;
use clwhy_channel::controls::{ControlMessage, ControlReply, Controls};
use rustc_hash::FxHashMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

#[derive(Default)]
struct ControlsState {
    /// By handle, as the clwhy process has named them.
    program_names: Mutex<FxHashMap<u64, String>>,
    /// Commands may wait for another API, which the model cannot see.
    has_foreign_waits: AtomicBool,
    has_skipped_a_wait: AtomicBool,
    choices: super::choice::Choices,
    /// The kernels of which no more launches are to be captured.
    enough: Mutex<rustc_hash::FxHashSet<std::sync::Arc<str>>>,
    /// The queues with commands that may not have been flushed.
    unflushed: Mutex<rustc_hash::FxHashSet<clwhy_api::Handle>>,
    sampling: Mutex<samples::Sampling>,
}

static STATE: PerProcess<ControlsState> = PerProcess::new();

/// Returns the calls that it must see: the query for a binary.
pub fn start(controls: &Controls) -> &'static [CallId] {
    STATE.set(Some(ControlsState::default()));
    match controls.concern_programs() {
        true => &[CallId::clGetProgramInfo],
        false => &[],
    }
}

fn state() -> &'static ControlsState {
    STATE.get().expect("the stages start before any call")
}

fn settings(call: &CallInProgress) -> &'static Controls {
    &call.thread.process.link.settings.controls
}

/// Each message is answered, so that its file is there before the program can crash.
fn tell(call: &CallInProgress, message: ControlMessage) -> Option<ControlReply> {
    call.thread.process.link.ask_of_controls(message)
}
