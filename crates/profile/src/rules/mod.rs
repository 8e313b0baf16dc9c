//! The kinds of advice. Each file has a rule's page, what it watches for, its estimate and its words.

mod host;
pub mod launches;

pub use host::Habits;

use crate::advice::NOTICEABLE;
use crate::lab::Lab;
use crate::launches::{Launched, Launches};
use crate::lines::{LineId, Lines};
use crate::timeline::{Books, CallKey};
use crate::transfers::{Origin, Transfer};
use clwhy_model::Page;
use clwhy_trace::{Call, Processor};
use rustc_hash::FxHashMap;

pub static PAGES: &[&Page] = &[
    &host::idle_device::PAGE,
    &host::made_anew::PAGE,
    &host::needless_wait::PAGE,
    &host::pageable_transfer::PAGE,
    &host::repeated_build::PAGE,
    &host::round_trip::PAGE,
    &host::small_transfers::PAGE,
    &host::unchanged_upload::PAGE,
    &launches::accidental_double::PAGE,
    &launches::few_work_items::PAGE,
    &launches::optimizer_off::PAGE,
    &launches::private_spill::PAGE,
    &launches::scattered_access::PAGE,
    &launches::slow_group_size::PAGE,
];

/// A call that has succeeded.
pub struct Seen<'a> {
    pub call: &'a Call,
    pub key: CallKey,
    pub line: LineId,
    pub launched: Option<Launched<'a>>,
    pub transfer: Option<Transfer>,
    /// Of an upload.
    pub origin: Origin,
}

impl Seen<'_> {
    /// Its process and its number.
    fn thread(&self) -> (u32, u32) {
        (self.call.thread.process.number, self.call.thread.number)
    }
}

/// All that is known once the run has ended.
pub struct Evidence<'a> {
    pub books: &'a Books,
    pub lines: &'a Lines,
    pub launches: &'a Launches,
    pub devices: &'a FxHashMap<LineId, (String, Option<Processor>)>,
    pub lab: &'a mut Lab,
}

impl<'a> Evidence<'a> {
    /// Whether so much time is worth a measurement.
    fn matters(&self, time: u64) -> bool {
        time > self.books.duration / NOTICEABLE
    }

    fn device(&self, line: LineId) -> &'a str {
        self.devices.get(&line).map_or("", |it| &it.0)
    }

    fn processor(&self, line: LineId) -> Option<Processor> {
        self.devices.get(&line)?.1
    }
}

mod prelude {
    pub(super) use super::{Evidence, Seen};
    pub use crate::advice::Advice;
    pub use crate::lines::LineId;
    pub use crate::timeline::{Tallies, Timeline};
    pub use clwhy_api::CallId::*;
    pub use clwhy_model::{Diagnosis, counted, page};
    pub use clwhy_report::units::duration;
    pub use rustc_hash::FxHashMap;

    /// Rounded down. `part` may be larger than `whole`.
    pub fn share(time: u64, part: u64, whole: u64) -> u64 {
        (time as f64 * part as f64 / whole.max(1) as f64) as u64
    }
}
