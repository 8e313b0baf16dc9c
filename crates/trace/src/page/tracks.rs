//! The timeline's spans, in bounded number.
//!
//! When there are too many, neighbours that together are shorter than a grain become one block, and
//! the grain doubles until few enough are left. What is long, rare or failed stays as it is. A block
//! still counts its members by kind, so that a search counts them too.

use serde::{Serialize, Serializer};

/// What a span may take beyond its fixed fields, on average.
const BYTES_PER_SPAN: usize = 100;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Span {
    pub start: u64,
    pub end: u64,
    /// A block has that of its longest member.
    pub kind: u32,
    /// What fills the holes in its kind's shape. A block has none.
    pub numbers: Box<str>,
    /// Of a call that stands alone: what the marks of findings know it by.
    pub ticks: Option<u64>,
    /// Of a command: the track of its call, and when that began.
    pub cause: Option<(usize, u64)>,
    /// It is a command, or a call that enqueues one.
    pub is_device_work: bool,
    /// Its place among the spans that are device work, or among those that are not.
    pub serial: u64,
    /// It never joins a block.
    pub is_pinned: bool,
    /// It joins none for now.
    pub is_held: bool,
    /// Of a block: how many of each kind, in the order of the kinds.
    members: Vec<(u32, u64)>,
    /// The sum and the longest of its members' times.
    busy: u64,
    longest: u64,
}

impl Span {
    pub fn new(start: u64, end: u64) -> Self {
        let time = end.saturating_sub(start);
        Self {
            start,
            end: start + time,
            busy: time,
            longest: time,
            ..Self::default()
        }
    }

    fn members(&self) -> impl Iterator<Item = (u32, u64)> {
        let itself = self.members.is_empty().then_some((self.kind, 1));
        self.members.iter().copied().chain(itself)
    }

    fn bytes(&self) -> usize {
        self.numbers.len() + size_of_val(&*self.members)
    }

    fn absorb(&mut self, next: &Self, grain: u64) -> bool {
        let end = self.end.max(next.end);
        let stands_alone = |it: &Self| it.is_pinned || it.is_held;
        if stands_alone(self) || stands_alone(next) || end - self.start >= grain {
            return false;
        }
        if self.members.is_empty() {
            self.members.push((self.kind, 1));
            (self.numbers, self.ticks, self.cause) = Default::default();
        }
        for (kind, count) in next.members() {
            match self.members.binary_search_by_key(&kind, |it| it.0) {
                Ok(index) => self.members[index].1 += count,
                Err(index) => self.members.insert(index, (kind, count)),
            }
        }
        if next.longest > self.longest {
            (self.kind, self.longest) = (next.kind, next.longest);
        }
        (self.end, self.busy) = (end, self.busy.saturating_add(next.busy));
        true
    }
}

/// A row that `data.js` names again.
impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (start, length, kind) = (self.start, self.end - self.start, self.kind);
        match (self.cause, self.members.is_empty()) {
            (_, false) => (start, length, kind, &self.members, self.busy).serialize(serializer),
            (Some((track, time)), _) => {
                (start, length, kind, &self.numbers, track, time).serialize(serializer)
            }
            (None, _) => (start, length, kind, &self.numbers).serialize(serializer),
        }
    }
}

/// `MOST` spans, which must be at least four times the number of tracks and of held spans.
#[derive(Default)]
pub struct Tracks<const MOST: usize> {
    /// Each in the order of time.
    pub all: Vec<Vec<Span>>,
    pub grain: u64,
    count: usize,
    bytes: usize,
    pinned: usize,
    /// The weight of the spans since the last merge, which may have been unable to make room.
    added: usize,
}

impl<const MOST: usize> Tracks<MOST> {
    /// Before any merge, `hold` decides which spans are held.
    pub fn add(&mut self, track: usize, mut span: Span, hold: impl FnOnce(&mut [Vec<Span>])) {
        let weight = 1 + span.bytes() / BYTES_PER_SPAN;
        span.is_pinned &= self.pinned < MOST / 8;
        self.pinned += if span.is_pinned { weight } else { 0 };
        let spans = &mut self.all[track];
        // Converted in two rounds, a time can lie a few nanoseconds before an earlier one.
        span.start = span.start.max(spans.last().map_or(0, |it| it.end));
        span.end = span.end.max(span.start);
        (self.count, self.bytes) = (self.count + 1, self.bytes + span.bytes());
        self.added += weight;
        spans.push(span);
        if self.exceeds(MOST) && self.added > MOST / 8 {
            hold(&mut self.all);
            self.coarsen();
        }
    }

    fn exceeds(&self, spans: usize) -> bool {
        self.count > spans || self.bytes > spans * BYTES_PER_SPAN
    }

    fn coarsen(&mut self) {
        (self.grain, self.added) = (self.grain.max(256), 0);
        loop {
            for spans in &mut self.all {
                spans.dedup_by(|next, last| last.absorb(next, self.grain));
            }
            self.count = self.all.iter().map(Vec::len).sum();
            self.bytes = self.all.iter().flatten().map(Span::bytes).sum();
            if !self.exceeds(MOST / 4 * 3) || self.grain == u64::MAX {
                return;
            }
            self.grain = self.grain.saturating_mul(2);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn few_spans_still_hold_every_call_of_each_kind_and_its_time(
            calls in proptest::collection::vec((0..3usize, 0..900u64, 0..900u64, 0..40u32), 0..400),
        ) {
            let (mut tracks, mut now) = (Tracks::<32>::default(), 0);
            tracks.all.resize(3, Vec::new());
            for &(track, gap, time, luck) in &calls {
                let mut span = Span::new(now + gap, now + gap + time);
                (span.kind, span.is_pinned) = (luck % 4, luck < 3);
                (span.numbers, now) = ("1 ".repeat(luck as usize * 3).into(), span.end);
                tracks.add(track, span, |_| {});
                prop_assert!(tracks.all.concat().len() <= 32);
            }
            for (index, spans) in tracks.all.iter().enumerate() {
                let own = || calls.iter().filter(|it| it.0 == index);
                prop_assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start));
                prop_assert_eq!(spans.iter().map(|it| it.busy).sum::<u64>(), own().map(|it| it.2).sum::<u64>());
                for kind in 0..4 {
                    let members = spans.iter().flat_map(Span::members).filter(|it| it.0 == kind);
                    prop_assert_eq!(members.map(|it| it.1).sum::<u64>(), own().filter(|it| it.3 % 4 == kind).count() as u64);
                }
            }
        }
    }
}
