//! The whole host: what the layers below ask of it, and where findings go.

use crate::host::{AddressSpace, CallOrigin, Machine, ProgramMemory, Sources};
use crate::{DeferredCheck, Fault, FaultClass, FindingId, LiveObjects, Site, Wait};
use clwhy_api::Status;

/// Takes what the checks have to tell.
pub trait Reporter {
    /// Reports a fault, or counts it if it was reported at this site before.
    fn raise(&self, site: Site, fault: Fault, class: FaultClass) -> FindingId;

    /// Hands a check over to the clwhy process. This does not wait.
    fn defer(&self, site: Site, check: DeferredCheck) -> FindingId;

    /// Counts another occurrence of a deferred check.
    fn recount(&self, finding: FindingId);

    /// Adds the driver's answer to a fault or a deferred check. Some calls return without a status.
    fn answer(&self, finding: FindingId, status: Option<Status>, refused: bool);

    fn note_skipped(&self, check: SkippedCheck);

    /// The leaks so far, in case the process never exits.
    fn note_growth(&self, leaks: Vec<LiveObjects>);

    /// What this thread waits for from now on, for the clwhy process to tell if it takes long.
    fn note_wait(&self, wait: Option<&Wait>);

    /// The user event with this number has been given a status.
    fn note_user_event_set(&self, number: u64);
}

/// The surroundings of the call in progress.
pub trait Host: ProgramMemory + AddressSpace + CallOrigin + Sources + Machine + Reporter {}

impl<T: ProgramMemory + AddressSpace + CallOrigin + Sources + Machine + Reporter> Host for T {}

/// A kind of check that a process has had to do without. The run's summary names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SkippedCheck {
    Source,
    UnreadSource,
    Heap,
    EarlyUse,
    LargeSources,
    AtExit,
    LateCalls,
}

impl SkippedCheck {
    pub const ALL: [Self; 7] = [
        Self::Source,
        Self::UnreadSource,
        Self::Heap,
        Self::EarlyUse,
        Self::LargeSources,
        Self::AtExit,
        Self::LateCalls,
    ];

    /// What went unchecked, and why.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Source => ("source checks", "clang was not found or cannot be run"),
            Self::UnreadSource => (
                "source checks of some kernels",
                "clang could not read their source",
            ),
            Self::Heap => ("heap checks", "malloc does not pass through clwhy"),
            Self::EarlyUse => (
                "checks of results that are used too early",
                "the system lends no watchpoints",
            ),
            Self::LargeSources => (
                "full checks of large transfers' sources",
                "sampled after 64 MiB",
            ),
            Self::LateCalls => (
                "checks at exit, such as of leaks",
                "a library made more calls as it was unloaded",
            ),
            Self::AtExit => (
                "checks at exit, such as of leaks",
                "a process did not call exit",
            ),
        }
    }
}
