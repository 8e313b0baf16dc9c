//! What a trial saw, and starting trials.

use super::trial::Trial;
use clwhy_api::constants::CL_DEVICE_TYPE_GPU;
use clwhy_device::driver::{self, Conditions, Failure, Stop};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io;
use std::thread::ScopedJoinHandle;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Seen {
    /// The file that the dynamic linker chose.
    pub opened: Option<OsString>,
    /// The libraries that were loaded with it.
    pub dependencies: Vec<OsString>,
    /// The dynamic linker's reason for not opening it.
    pub refusal: Option<String>,
    /// Those of [`super::trial::ENTRY_POINTS`] that it has.
    pub entry_points: Vec<String>,
    /// Of the call that lists platforms.
    pub failure: Option<Failure>,
    pub platforms: Vec<SeenPlatform>,
    /// Whether every platform and device has been listed.
    pub listed: bool,
}

/// What tells one platform from another across processes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub version: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SeenPlatform {
    pub identity: Identity,
    pub has_icd_extension: bool,
    pub has_icd_suffix: bool,
    /// Of the call that lists devices.
    pub failure: Option<Failure>,
    pub devices: Vec<SeenDevice>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SeenDevice {
    pub name: String,
    pub vendor_id: u64,
    pub kind: u64,
    pub version: String,
    pub driver_version: String,
    pub memory: Option<u64>,
    pub largest_buffer: Option<u64>,
    pub compute_units: Option<u64>,
    pub largest_group: Option<u64>,
    pub extensions: String,
    pub unavailable: bool,
    pub test: Test,
}

impl SeenDevice {
    pub fn is_gpu(&self) -> bool {
        self.kind & CL_DEVICE_TYPE_GPU != 0
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Test {
    #[default]
    Untried,
    /// Begun. If it stays so, the process ended in it.
    Begun,
    Passed,
    /// Buffers work, and the device says that it takes no source.
    NoCompiler,
    Failed {
        failure: Failure,
        build_log: String,
    },
    Wrong(WrongResult),
}

impl Test {
    pub fn is_good(&self) -> bool {
        matches!(self, Self::Passed | Self::NoCompiler)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrongResult {
    /// Otherwise a buffer did not even give back what was written.
    pub by_kernel: bool,
    pub wrong: usize,
    pub of: usize,
    pub first: usize,
    pub expected: u32,
    pub got: u32,
    /// Whether the buffer still holds what it did before the launch.
    pub untouched: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    pub seen: Seen,
    /// How it was cut short before its work was done.
    pub stop: Option<Stop>,
    /// How it ended badly after that.
    pub stop_at_exit: Option<Stop>,
    pub step: String,
    pub printed: String,
}

impl Run {
    pub fn of(trial: &Trial, conditions: &Conditions) -> io::Result<Self> {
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
        self.seen
            .entry_points
            .iter()
            .any(|name| name == entry_point)
    }

    pub fn devices(&self) -> impl Iterator<Item = &SeenDevice> {
        self.seen
            .platforms
            .iter()
            .flat_map(|platform| &platform.devices)
    }

    /// Whether it ran to its end and no device that was tried failed.
    pub fn is_clean(&self) -> bool {
        let fine = |device: &SeenDevice| device.test.is_good() || device.test == Test::Untried;
        self.stop.is_none() && self.devices().all(fine)
    }

    /// The platforms that have a device.
    pub fn stocked(&self) -> impl Iterator<Item = &Identity> {
        let platforms = self.seen.platforms.iter();
        platforms
            .filter(|platform| !platform.devices.is_empty())
            .map(|platform| &platform.identity)
    }
}

/// Runs `work` on each item, several at a time. The results keep the items' order.
pub fn each<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> io::Result<R> + Sync,
) -> io::Result<Vec<R>> {
    const AT_ONCE: usize = 12;
    let (work, mut results) = (&work, Vec::new());
    for batch in items.chunks(AT_ONCE) {
        std::thread::scope(|scope| {
            let start = |item| std::thread::Builder::new().spawn_scoped(scope, move || work(item));
            let threads: Vec<_> = batch.iter().map(start).collect();
            let finish = |thread: io::Result<ScopedJoinHandle<_>>| {
                thread?
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            results.extend(threads.into_iter().map(finish));
        });
    }
    // The limits under examination may leave room for only one at a time.
    let again = |(result, item): (io::Result<R>, &T)| result.or_else(|_| work(item));
    results.into_iter().zip(items).map(again).collect()
}
