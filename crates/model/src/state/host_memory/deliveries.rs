//! The memory that non-blocking reads and maps have yet to deliver, with its watchpoints.

use crate::host::{Frame, Watchpoint};
use crate::state::order::Command;
use crate::state::region::{Range, overlap};
use crate::sync::RareList;
use crate::{Site, ThreadId};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const WORDS: usize = 32;

pub struct Delivery {
    pub command: Command,
    pub range: Range,
    pub maps: bool,
    pub frame: Option<Frame>,
    pub thread: ThreadId,
    /// How many calls that thread is inside.
    pub depth: u32,
    pub watchpoints: Vec<Box<dyn Watchpoint>>,
}

#[derive(Default)]
pub struct Deliveries {
    pub list: RareList<Delivery>,
    /// A bit for each place that has had its turn. Places may share one.
    tried: [AtomicU64; WORDS],
}

impl Deliveries {
    pub fn is_first_from(&self, site: Site) -> bool {
        let number = site.stack.0 as usize;
        let (entry, bit) = (&self.tried[number / 64 % WORDS], 1 << (number % 64));
        entry.load(Relaxed) & bit == 0 && entry.fetch_or(bit, Relaxed) & bit == 0
    }

    /// Whoever has these addresses next may use them.
    pub fn release(&self, range: &Range) {
        self.list.retain(|it| !overlap(&it.range, range));
    }
}

impl Delivery {
    pub fn take_hit(&mut self) -> Option<u64> {
        let hits = self.watchpoints.iter_mut().map(|it| it.take_hit());
        hits.fold(None, Option::or)
    }
}
