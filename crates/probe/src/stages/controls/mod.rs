//! Dumps, edits and waits that the user has asked for.

mod buffers;
pub mod commands;
pub mod programs;

use crate::runtime::CallInProgress;
use clwhy_channel::controls::{ControlMessage, ControlReply, Controls};
use rustc_hash::FxHashMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

#[derive(Default)]
pub struct Controlled {
    /// By handle, as the clwhy process has named them.
    program_names: Mutex<FxHashMap<u64, String>>,
    /// Commands may wait for another API, which the model cannot see.
    has_foreign_waits: AtomicBool,
    has_skipped_a_wait: AtomicBool,
}

/// Makes the query for a binary come to [`programs::perform`].
pub fn prepare(controls: &Controls) {
    if controls.concern_programs() {
        crate::os::bar_the_short_way(clwhy_api::CallId::clGetProgramInfo);
    }
}

impl CallInProgress<'_> {
    fn controls(&self) -> &Controls {
        &self.thread.process.link.settings.controls
    }

    fn controlled(&self) -> &Controlled {
        &self.thread.process.controlled
    }

    /// Each message is answered, so that its file is there before the program can crash.
    fn tell(&self, message: ControlMessage) -> Option<ControlReply> {
        self.thread.process.link.ask_of_controls(message)
    }
}
