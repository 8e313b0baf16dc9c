//! Advice on what the host program does.

pub mod idle_device;
pub mod made_anew;
pub mod needless_wait;
pub mod pageable_transfer;
pub mod repeated_build;
pub mod round_trip;
mod sizes;
pub mod small_transfers;
pub mod unchanged_upload;

use super::prelude::*;

/// In nanoseconds: from the host to a device and back. What takes longer has likely waited for a
/// processor that other programs kept busy.
const LONGEST_LATENCY: u64 = 200_000;

trait Habit {
    fn watch(&mut self, seen: &Seen, timeline: &mut Timeline);
    fn advise(&self, evidence: &mut Evidence) -> Vec<Advice>;
}

pub struct Habits(Vec<Box<dyn Habit>>);

impl Default for Habits {
    /// Advice to leave a transfer out comes before advice to make it faster.
    fn default() -> Self {
        Self(vec![
            Box::<repeated_build::RepeatedBuilds>::default(),
            Box::<round_trip::RoundTrips>::default(),
            Box::<unchanged_upload::UnchangedUploads>::default(),
            Box::<small_transfers::SmallTransfers>::default(),
            Box::<pageable_transfer::PageableTransfers>::default(),
            Box::<made_anew::MadeAnew>::default(),
            Box::<needless_wait::NeedlessWaits>::default(),
            Box::<idle_device::DataFlow>::default(),
        ])
    }
}

impl Habits {
    pub fn watch(&mut self, seen: &Seen, timeline: &mut Timeline) {
        self.0.iter_mut().for_each(|it| it.watch(seen, timeline));
    }

    pub fn advise(&self, evidence: &mut Evidence) -> Vec<Advice> {
        self.0.iter().flat_map(|it| it.advise(evidence)).collect()
    }
}
