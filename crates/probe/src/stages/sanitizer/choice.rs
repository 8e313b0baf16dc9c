//! Which launches the user has asked to have checked.

use crate::runtime::Process;
use clwhy_channel::kernels::{InstrumentedMessage, KernelChecks};
use clwhy_model::lock;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// By the kernel's name.
#[derive(Default)]
pub struct Choices {
    launches: Mutex<FxHashMap<Arc<str>, u64>>,
    answers: Mutex<FxHashMap<Arc<str>, Result<(), Reason>>>,
}

impl Choices {
    /// Counts the launch.
    pub fn allow(
        &self,
        process: &Process,
        settings: &KernelChecks,
        kernel: &Arc<str>,
    ) -> Result<(), Reason> {
        if settings.chooses_kernels {
            let ask = || {
                let question = InstrumentedMessage::IsChosen(kernel.to_string());
                process.link.ask_permission(question, Duration::ZERO)
            };
            let mut answers = lock(&self.answers);
            answers.entry(kernel.clone()).or_insert_with(ask).clone()?;
        }
        let Some(wanted) = &settings.launches else {
            return Ok(());
        };
        let mut launches = lock(&self.launches);
        let number = launches.entry(kernel.clone()).or_default();
        *number += 1;
        match wanted.contains(number) {
            true => Ok(()),
            false => Err(Reason::OtherLaunch),
        }
    }
}
