//! The written parts of a piece of memory.

use crate::geometry::Rect;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::ops::Range;

/// Past this many, the narrowest quarter of the gaps counts as written.
const MOST_RANGES: usize = if cfg!(test) { 16 } else { 1024 };
/// A box with more rows counts with the gaps between them.
const MOST_ROWS: u64 = 64;

/// In ascending order, none empty, and with a gap between any two.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct Ranges(Vec<Range<u64>>);

impl Ranges {
    pub fn add(&mut self, mut new: Range<u64>) {
        if new.is_empty() {
            return;
        }
        let first = self.0.partition_point(|it| it.end < new.start);
        let end = self.0.partition_point(|it| it.start <= new.end);
        for met in self.0.drain(first..end) {
            new = met.start.min(new.start)..met.end.max(new.end);
        }
        self.0.insert(first, new);
        if self.0.len() > MOST_RANGES {
            self.close_narrow_gaps();
        }
    }

    #[cold]
    fn close_narrow_gaps(&mut self) {
        let gap_before = |at: usize| (self.0[at].start - self.0[at - 1].end, at);
        let mut gaps: Vec<_> = (1..self.0.len()).map(gap_before).collect();
        let widest = *gaps.select_nth_unstable(MOST_RANGES / 4).1;
        let mut at = 0;
        self.0.dedup_by(|later, earlier| {
            at += 1;
            let closes = (later.start - earlier.end, at) < widest;
            if closes {
                earlier.end = later.end;
            }
            closes
        });
    }

    pub fn all(&self) -> &[Range<u64>] {
        &self.0
    }

    pub fn meets(&self, range: &Range<u64>) -> bool {
        (self.first_past(range.start)).is_some_and(|it| it.start.max(range.start) < range.end)
    }

    pub fn covers(&self, range: &Range<u64>) -> bool {
        (self.first_past(range.end.saturating_sub(1))).is_some_and(|it| it.start <= range.start)
    }

    fn first_past(&self, at: u64) -> Option<&Range<u64>> {
        self.0.get(self.0.partition_point(|it| it.end <= at))
    }

    /// The most bytes in a row within `window` that no range holds.
    pub fn widest_gap(&self, window: &Range<u64>) -> u64 {
        let clip = |at: u64| at.clamp(window.start, window.end);
        let starts = [window.start]
            .into_iter()
            .chain(self.0.iter().map(|it| it.end));
        let ends = self.0.iter().map(|it| it.start).chain([window.end]);
        let gaps = starts.zip(ends).map(|(start, end)| clip(end) - clip(start));
        gaps.max().unwrap_or_default()
    }

    /// The parts inside `window`, counted from its start.
    pub fn within(&self, window: &Range<u64>) -> Self {
        let clip = |at: u64| at.clamp(window.start, window.end) - window.start;
        let parts = self.0.iter().map(|it| clip(it.start)..clip(it.end));
        Self(parts.filter(|it| !it.is_empty()).collect())
    }
}

/// Ranges that hold all of a command's bytes or pixels.
pub struct Runs {
    pub ranges: SmallVec<[Range<u64>; 1]>,
    /// They hold nothing else.
    pub exact: bool,
}

impl Runs {
    pub fn one(range: Range<u64>) -> Self {
        Self {
            ranges: [range].into(),
            exact: true,
        }
    }

    /// The rows of a box that is placed `base` into its memory.
    pub fn of(rect: &Rect, base: u64) -> Option<Self> {
        let place = |at: u128| u64::try_from(at).ok()?.checked_add(base);
        let hull = place(rect.start())?..place(rect.end())?;
        let [width, height, depth] = rect.region;
        let rows = height.saturating_mul(depth);
        let exact = width.saturating_mul(rows) == hull.end - hull.start;
        if exact || rows > MOST_ROWS {
            return Some(Self {
                exact,
                ..Self::one(hull)
            });
        }
        let row = |number: u64| {
            let start =
                hull.start + number / height * rect.slice_pitch + number % height * rect.row_pitch;
            start..start + width
        };
        Some(Self {
            ranges: (0..rows).map(row).collect(),
            exact: true,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::collections::BTreeSet;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_written_byte_is_lost_and_few_writes_are_kept_exactly(
            writes in prop::collection::vec((0..400u64, 0..12u64), 0..60),
        ) {
            let (mut ranges, mut bytes) = (Ranges::default(), BTreeSet::new());
            for (start, size) in &writes {
                ranges.add(*start..start + size);
                bytes.extend(*start..start + size);
            }
            let kept: BTreeSet<_> = ranges.all().iter().cloned().flatten().collect();
            prop_assert!(kept.is_superset(&bytes) && ranges.all().len() <= MOST_RANGES);
            prop_assert!(kept == bytes || writes.len() > MOST_RANGES);
            for window in (0..400).step_by(7).map(|start| start..start + 9) {
                let count = kept.range(window.clone()).count();
                prop_assert_eq!((ranges.meets(&window), ranges.covers(&window)), (count > 0, count == 9));
                prop_assert_eq!(ranges.within(&window).0.into_iter().flatten().count(), count);
            }
        }

        #[test]
        fn the_runs_of_a_box_hold_all_its_bytes(
            region in [1..5u64, 1..12, 1..12], gaps in [0..2u64, 0..2], x in 0..3u64,
        ) {
            let row = region[0] + gaps[0];
            let slice = row * (region[1] + gaps[1]);
            let runs = Runs::of(&Rect::new([x, 1, 0], region, [row, slice]), 100).unwrap();
            let starts = (0..region[2]).flat_map(|z| (0..region[1]).map(move |y| 100 + x + (y + 1) * row + z * slice));
            let bytes: BTreeSet<_> = starts.flat_map(|start| start..start + region[0]).collect();
            let kept: BTreeSet<_> = runs.ranges.into_iter().flatten().collect();
            prop_assert!(kept.is_superset(&bytes));
            prop_assert_eq!(runs.exact, kept == bytes);
        }
    }
}
