//! Trials of loaders and drivers, each in a child process, and how they went.

mod compute_modes;
mod job;
mod seen;

pub use compute_modes::ComputeMode;
#[cfg(test)]
pub use job::ENTRY_POINTS;
pub use job::{DriverTrial, LOADING, Route};
pub use seen::{PlatformKey, Seen, SeenDevice, SeenPlatform, Test, WrongResult};

use clwhy_device::driver::{self, Conditions, Stop};
use std::io;

#[derive(Clone, Debug, Default)]
pub struct TrialRun {
    pub seen: Seen,
    /// How it was cut short before its work was done.
    pub stop: Option<Stop>,
    /// How it ended badly after that.
    pub stop_at_exit: Option<Stop>,
    pub step: String,
    pub printed: String,
}

impl TrialRun {
    pub fn of(trial: &DriverTrial, conditions: &Conditions) -> io::Result<Self> {
        let mut outcome = driver::run(trial, conditions)?;
        let at_exit = outcome.step == "exit";
        Ok(Self {
            seen: outcome.events.pop().unwrap_or_default(),
            stop: outcome.stop.filter(|_| !at_exit),
            stop_at_exit: outcome.stop.filter(|_| at_exit),
            step: outcome.step,
            printed: outcome.printed,
        })
    }

    pub fn has(&self, entry_point: &str) -> bool {
        self.seen.entry_points.iter().any(|it| it == entry_point)
    }

    pub fn devices(&self) -> impl Iterator<Item = &SeenDevice> {
        self.seen.platforms.iter().flat_map(|it| &it.devices)
    }

    pub fn has_devices(&self) -> bool {
        self.devices().next().is_some()
    }

    /// In groups whose tests had the same result.
    pub fn devices_by_result(&self) -> Vec<Vec<&SeenDevice>> {
        let mut groups: Vec<Vec<&SeenDevice>> = Vec::new();
        for device in self.devices() {
            match groups.iter_mut().find(|group| group[0].test == device.test) {
                Some(group) => group.push(device),
                None => groups.push(vec![device]),
            }
        }
        groups
    }

    /// Whether it ran to its end and no device that was tried failed.
    pub fn is_clean(&self) -> bool {
        let fine = |device: &SeenDevice| device.test.is_good() || device.test == Test::Untried;
        self.stop.is_none() && self.devices().all(fine)
    }

    pub fn platforms_with_devices(&self) -> impl Iterator<Item = &PlatformKey> {
        let platforms = self.seen.platforms.iter();
        platforms.filter_map(|it| (!it.devices.is_empty()).then_some(&it.identity))
    }
}
