//! The timeline's spans, in bounded number.
//!
//! When there are too many, neighbours that together are shorter than a grain become one block, and
//! the grain doubles until few enough are left. What is long, rare or failed stays as it is.

use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Span {
    pub start: u64,
    pub end: u64,
    /// These three index the page's texts. A block has those of its longest member.
    pub name: u32,
    pub place: u32,
    pub detail: u32,
    pub has_failed: bool,
    /// Of a command: the track of its call, and when that began.
    pub cause: Option<(usize, u64)>,
    pub is_pinned: bool,
    pub count: u64,
    /// The sum and the longest of its members' times.
    pub busy: u64,
    pub longest: u64,
}

impl Span {
    pub fn new(start: u64, end: u64) -> Self {
        let time = end.saturating_sub(start);
        Self {
            start,
            end: start + time,
            count: 1,
            busy: time,
            longest: time,
            ..Self::default()
        }
    }

    fn absorb(&mut self, next: &Self, grain: u64) -> bool {
        let end = self.end.max(next.end);
        let fits = !self.is_pinned && !next.is_pinned && end - self.start < grain;
        if fits {
            *self = Self {
                start: self.start,
                end,
                has_failed: self.has_failed || next.has_failed,
                count: self.count + next.count,
                busy: self.busy.saturating_add(next.busy),
                ..*std::cmp::max_by_key(next, self, |it| it.longest)
            };
        }
        fits
    }
}

/// A row of numbers, which `data.js` names again.
impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (track, time) = self.cause.map_or((-1, 0), |it| (it.0 as i64, it.1));
        let (length, failed) = (self.end - self.start, u8::from(self.has_failed));
        let texts = (self.name, self.place, self.detail);
        let (start, count, busy) = (self.start, self.count, self.busy);
        (
            start, length, texts.0, texts.1, texts.2, failed, count, busy, track, time,
        )
            .serialize(serializer)
    }
}

/// `MOST` spans, which must be at least four times the number of tracks.
#[derive(Default)]
pub struct Tracks<const MOST: usize> {
    /// Each in the order of time.
    pub all: Vec<Vec<Span>>,
    pub grain: u64,
    count: usize,
    pinned: usize,
}

impl<const MOST: usize> Tracks<MOST> {
    /// `describe` gives the detail of a span that stands alone.
    pub fn add(&mut self, track: usize, mut span: Span, describe: impl FnOnce() -> u32) {
        span.is_pinned &= self.pinned < MOST / 8;
        self.pinned += usize::from(span.is_pinned);
        let spans = &mut self.all[track];
        if let Some(last) = spans.last_mut() {
            // Converted in two rounds, a time can lie a few nanoseconds before an earlier one.
            span.start = span.start.max(last.end);
            span.end = span.end.max(span.start);
            if last.absorb(&span, self.grain) {
                return;
            }
        }
        span.detail = describe();
        spans.push(span);
        self.count += 1;
        if self.count > MOST {
            self.coarsen();
        }
    }

    fn coarsen(&mut self) {
        while self.count > MOST / 4 * 3 && self.grain < u64::MAX {
            self.grain = self.grain.saturating_mul(2).max(256);
            for spans in &mut self.all {
                spans.dedup_by(|next, last| last.absorb(next, self.grain));
            }
            self.count = self.all.iter().map(Vec::len).sum();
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
        fn few_spans_still_hold_every_call_its_time_and_its_failure(
            calls in proptest::collection::vec((0..3usize, 0..900u64, 0..900u64, 0..40), 0..400),
        ) {
            let (mut tracks, mut now) = (Tracks::<32>::default(), 0);
            tracks.all.resize(3, Vec::new());
            for &(track, gap, time, luck) in &calls {
                let mut span = Span::new(now + gap, now + gap + time);
                (span.has_failed, span.is_pinned, now) = (luck == 0, luck < 3, span.end);
                tracks.add(track, span, || 0);
                prop_assert!(tracks.all.concat().len() <= 32);
            }
            for (index, spans) in tracks.all.iter().enumerate() {
                let own = || calls.iter().filter(|it| it.0 == index);
                prop_assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start));
                prop_assert_eq!(spans.iter().map(|it| it.count).sum::<u64>(), own().count() as u64);
                prop_assert_eq!(spans.iter().map(|it| it.busy).sum::<u64>(), own().map(|it| it.2).sum::<u64>());
                prop_assert_eq!(spans.iter().any(|it| it.has_failed), own().any(|it| it.3 == 0));
            }
        }
    }
}
