//! Tells the clwhy process how far the checks of one kernel reach.

use super::{Sanitizer, Stage, programs};
use crate::runtime::Process;
use crate::runtime::marks::TracedCall;
use crate::runtime::report_accepted_of;
use clwhy_channel::Message;
use clwhy_channel::kernels::{Launched, Reach};
use clwhy_model::in_kernel::Launching;
use clwhy_model::rules::kernels::unchecked_kernel::{Reason, UncheckedKernel};
use clwhy_model::{Site, lock};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::Arc;

/// Unlike a [`Stage`], it outlives the call.
pub struct Summary {
    pub process: &'static Process,
    pub call: TracedCall,
    sanitizer: &'static Sanitizer,
    program: u64,
    kernel: Arc<str>,
}

impl Stage<'_> {
    pub(super) fn summary(self, launching: &Launching) -> Summary {
        let build = programs::of_launch(self, launching);
        let program = build.map_or(0, |it| it.identity);
        self.summary_of(program, launching.launch.kernel.clone())
    }

    pub(super) fn summary_of(self, program: u64, kernel: Arc<str>) -> Summary {
        Summary {
            process: self.process,
            call: self.call.traced.get(),
            sanitizer: self.sanitizer,
            program,
            kernel,
        }
    }
}

impl Summary {
    /// The summary hears once of each way in which a kernel has run.
    pub fn tell(&self, reach: &Reach) {
        let hash = FxBuildHasher.hash_one((self.program, &self.kernel, reach));
        if lock(&self.sanitizer.told).insert(hash) {
            let (program, kernel) = (self.program, self.kernel.to_string());
            let launched = Launched {
                program,
                kernel,
                reach: reach.clone(),
            };
            self.process.link.send(|| Message::Launched(launched));
        }
    }

    /// So many of its buffers are `guarded`.
    pub fn tell_unchecked(&self, site: Site, reason: Reason, guarded: usize) {
        let fault = UncheckedKernel::new(&self.kernel, reason, guarded);
        self.tell(&Reach::Unchecked(fault.clone()));
        report_accepted_of(self.process, self.call, vec![(site, fault.into())]);
    }
}
