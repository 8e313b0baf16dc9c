//! Which launches the user has chosen.

use crate::runtime::Process;
use clwhy_channel::kernels::{InstrumentedMessage, LaunchChoice};
use clwhy_model::lock;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// By the kernel's name: how often it has been launched. An error if it is not chosen.
#[derive(Default)]
pub struct Choices(Mutex<FxHashMap<Arc<str>, Result<u64, Reason>>>);

impl Choices {
    /// Counts the launch, and gives its number among its kernel's.
    pub fn count(&self, process: &Process, kernel: &Arc<str>) -> Result<u64, Reason> {
        let LaunchChoice {
            chooses_kernels,
            earlier,
            launches,
        } = &process.link.settings.choice;
        let mut all = lock(&self.0);
        let count = match all.get_mut(kernel) {
            Some(known) => known,
            None => all.entry(kernel.clone()).or_insert(match chooses_kernels {
                true => (process.link)
                    .ask_permission(
                        InstrumentedMessage::IsChosen(kernel.to_string()),
                        Duration::ZERO,
                    )
                    .map(|()| *earlier),
                false => Ok(*earlier),
            }),
        };
        let count = count.as_mut().map_err(|it| it.clone())?;
        *count += 1;
        match launches.as_ref().is_none_or(|it| it.contains(count)) {
            true => Ok(*count),
            false => Err(Reason::OtherLaunch),
        }
    }
}
