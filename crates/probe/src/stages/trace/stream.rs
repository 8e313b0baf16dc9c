//! One thread's records, with the rows that the next ones are written against.
//!
//! Each function that writes returns false if the record is lost.

use crate::os;
use clwhy_api::CallId;
use clwhy_channel::ProcessId;
use clwhy_channel::ring;
use clwhy_channel::trace::TraceSettings;
use clwhy_channel::trace::record::{self, Fact, write_number, write_row};
use clwhy_model::StackId;
use clwhy_sys::clock::Clock;
use rustc_hash::FxHashMap;

pub struct RecordStream {
    output: TimedRing,
    clock: Clock,
    sites: Vec<SiteRows>,
    numbers: FxHashMap<u64, usize>,
    latest_site: usize,
    /// The row that is being put together.
    row: Vec<u64>,
    /// By tag, for records that belong to no site.
    other_rows: [Vec<u64>; record::CALL as usize],
}

#[derive(Default)]
struct SiteRows {
    key: u64,
    /// The site that came after it last time, as it will again in a loop.
    successor: usize,
    call: Vec<u64>,
    result: Vec<u64>,
}

struct TimedRing {
    ring: ring::Writer,
    ticks: u64,
}

impl TimedRing {
    #[inline(always)]
    fn make_room(&mut self) -> bool {
        self.ring.has_room() || os::keeping_errno(|| self.ring.make_room())
    }

    #[inline(always)]
    fn write(&mut self, tag: u64, ticks: u64, last: &mut Vec<u64>, row: &[u64]) -> bool {
        if !self.make_room() {
            return false;
        }
        let elapsed = ticks.saturating_sub(self.ticks);
        self.ticks += elapsed;
        self.ring.write(
            #[inline(always)]
            |piece| {
                let put = &mut |byte| piece.put(byte);
                write_number(tag, put);
                write_number(elapsed, put);
                write_row(last, row, put);
            },
        );
        true
    }
}

impl RecordStream {
    pub fn open(settings: &TraceSettings, process: ProcessId) -> Option<Self> {
        let ring = ring::Writer::open(&settings.socket, process)?;
        Some(Self {
            output: TimedRing { ring, ticks: 0 },
            clock: settings.clock,
            sites: Vec::new(),
            numbers: FxHashMap::default(),
            latest_site: 0,
            row: Vec::new(),
            other_rows: Default::default(),
        })
    }

    #[inline(always)]
    pub fn now(&self) -> u64 {
        self.clock.ticks()
    }

    #[inline(always)]
    pub fn latest_ticks(&self) -> u64 {
        self.output.ticks
    }

    /// The number of a site. `introduce` runs before a new one is announced.
    #[inline(always)]
    pub fn site(
        &mut self,
        call: CallId,
        stack: StackId,
        introduce: impl FnOnce(),
    ) -> Option<usize> {
        let key = u64::from(stack.0) << 8 | call as u64;
        let latest = self.sites.get(self.latest_site);
        let guess = latest.map_or(0, |it| it.successor);
        if self.sites.get(guess).is_none_or(|it| it.key != key) {
            let number = match self.numbers.get(&key) {
                Some(number) => *number,
                None => os::keeping_errno(|| {
                    introduce();
                    self.add_site(key, call, stack)
                })?,
            };
            self.sites[self.latest_site].successor = number;
            self.latest_site = number;
        } else {
            self.latest_site = guess;
        }
        Some(self.latest_site)
    }

    #[cold]
    fn add_site(&mut self, key: u64, call: CallId, stack: StackId) -> Option<usize> {
        if self.numbers.len() == record::MOST_SITES {
            self.numbers.clear();
            self.sites.iter_mut().for_each(|it| it.key = u64::MAX);
        }
        let number = self.numbers.len();
        let fact = Fact::Site {
            number: number as u32,
            call: call.name().into(),
            arguments: call.spec().params.len() as u8,
            stack: stack.0,
        };
        if !self.put_fact(self.now(), &fact) {
            return None;
        }
        self.numbers.insert(key, number);
        (self.sites).resize_with(self.sites.len().max(number + 1), SiteRows::default);
        self.sites[number] = SiteRows {
            key,
            ..SiteRows::default()
        };
        Some(number)
    }

    /// For [`Self::put_call`] or [`Self::put_return`] to write.
    #[inline(always)]
    pub fn new_row(&mut self) -> &mut Vec<u64> {
        self.row.clear();
        &mut self.row
    }

    #[inline(always)]
    pub fn put_call(&mut self, site: usize) -> bool {
        // A wait for room is no part of the call's time.
        if !self.output.make_room() {
            return false;
        }
        let (tag, now) = (record::CALL + site as u64, self.now());
        (self.output).write(tag, now, &mut self.sites[site].call, &self.row)
    }

    #[inline(always)]
    pub fn put_return(&mut self, site: usize, ticks: u64) -> bool {
        let last = &mut self.sites[site].result;
        self.output.write(record::RETURN, ticks, last, &self.row)
    }

    pub fn put(&mut self, tag: u64, ticks: u64, row: &[u64]) -> bool {
        let last = &mut self.other_rows[tag as usize];
        self.output.write(tag, ticks, last, row)
    }

    pub fn put_fact(&mut self, ticks: u64, fact: &Fact) -> bool {
        (fact.to_row()).is_some_and(|row| self.put(record::FACT, ticks, &row))
    }
}
