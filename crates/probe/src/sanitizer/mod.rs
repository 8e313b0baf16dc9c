//! Launches instrumented twins in the place of the program's kernels.

use crate::call::CallInProgress;
use crate::onward::Next;
use crate::process::Process;
use clwhy_api::Words;
use clwhy_channel::kernels::KernelChecks;
use clwhy_model::Check;

pub struct Sanitizer;

impl Sanitizer {
    pub fn new(_: &KernelChecks) -> Self {
        Self
    }

    pub fn at_exit(&self, _: &'static Process) {}
}

pub fn perform(_: &CallInProgress, _: &Check, words: &Words, next: Next) -> u64 {
    next(words)
}
