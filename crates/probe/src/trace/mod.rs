//! Records calls and device commands for a trace.

use crate::call::CallInProgress;
use crate::onward::Next;
use crate::process::Process;
use clwhy_api::Words;
use clwhy_channel::trace::TraceSettings;
use clwhy_model::{Outcome, ThreadId};

/// One for each process.
pub struct Recorder;

/// One for each thread.
pub struct Writer;

/// A call that has been recorded, and has not returned.
pub struct Begun;

impl Recorder {
    pub fn new(_: &TraceSettings) -> Option<Self> {
        Some(Self)
    }

    pub fn writer(&'static self, _: ThreadId) -> Writer {
        Writer
    }

    pub fn at_exit(&self, _: &'static Process) {}
}

impl Writer {
    /// Right before the call goes on, with the arguments as the program passed them.
    #[inline(always)]
    pub fn begin(&self, _: &CallInProgress) -> Begun {
        Begun
    }

    /// Right after it has returned. The words are those that went on.
    #[inline(always)]
    pub fn finish(&self, _: &CallInProgress, _: Begun, _: &[u64], _: Outcome) {}
}

pub fn perform(_: &CallInProgress, words: &Words, next: Next) -> u64 {
    next(words)
}
