//! The host side of a transfer, and a hash of its bytes.

use crate::geometry::Rect;
use crate::host::ProgramMemory;
use clwhy_api::Address;
use std::hash::Hasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Anything larger, or with more rows, is sampled once the allowance is spent.
const WHOLE_BYTES: u64 = 64 << 10;
const ALLOWANCE: u64 = 64 << 20;
/// A row costs about as much as this many bytes.
const ROW_COST: u64 = 256;
const SAMPLES: u64 = 32;
const SAMPLE_BYTES: u64 = 512;
/// Memory is read in pieces that never cross into the next page.
const PAGE: u64 = 4096;

/// How much of large regions a process has hashed in full. A fault tends to show in a program's
/// first round, and a long run pays for that only once.
#[derive(Default)]
pub struct Allowance(AtomicU64);

impl Allowance {
    fn spend(&self, cost: u64) -> bool {
        let spend = |spent: u64| spent.checked_add(cost).filter(|it| *it <= ALLOWANCE);
        self.0.fetch_update(Relaxed, Relaxed, spend).is_ok()
    }
}

#[derive(Clone, Copy)]
pub struct Fingerprint {
    hash: u64,
    /// Not just samples of it.
    pub whole: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Region {
    pointer: Address,
    rect: Rect,
    /// Of the rectangle's start and end.
    offsets: [u64; 2],
}

impl Region {
    #[inline]
    pub fn bytes(pointer: Address, size: u64) -> Option<Self> {
        Self::new(pointer, Rect::new([0; 3], [size, 1, 1], [0; 2]))
    }

    /// None if it is empty or leaves the address space.
    #[inline]
    pub fn new(pointer: Address, rect: Rect) -> Option<Self> {
        let end = rect.end();
        let fits = end <= (u64::MAX - pointer.0).into();
        (fits && !rect.region.contains(&0)).then(|| Self {
            pointer,
            rect,
            offsets: [rect.start(), end].map(|it| it as u64),
        })
    }

    /// What the program passed, which a rectangle's origin counts from.
    pub fn pointer(&self) -> Address {
        self.pointer
    }

    pub fn start(&self) -> Address {
        self.pointer.offset(self.offsets[0])
    }

    /// With the gaps between its rows.
    pub fn range(&self) -> Range {
        self.start().0..self.pointer.0 + self.offsets[1]
    }

    /// Without the gaps.
    pub fn size(&self) -> u64 {
        self.rect.region.into_iter().fold(1, u64::saturating_mul)
    }

    /// The runs of bytes that a fingerprint covers. Samples include the first byte and the last.
    fn runs(&self, whole: bool) -> impl Iterator<Item = Range> {
        let ([width, height, _], size) = (self.rect.region, self.size());
        let count = if whole { size / width } else { SAMPLES };
        (0..count).map(move |index| {
            let (position, length) = if whole {
                (index * width, width)
            } else {
                let length = width.min(SAMPLE_BYTES);
                let share = u128::from(size - length) * u128::from(index);
                ((share / u128::from(SAMPLES - 1)) as u64, length)
            };
            let (row, column) = (position / width, position % width);
            let start = self.start().0
                + row / height * self.rect.slice_pitch
                + row % height * self.rect.row_pitch
                + column.min(width - length);
            start..start + length
        })
    }

    /// None if it cannot be read.
    pub fn fingerprint(
        &self,
        memory: &dyn ProgramMemory,
        allowance: &Allowance,
        is_there: bool,
    ) -> Option<Fingerprint> {
        let (size, rows) = (self.size(), self.size() / self.rect.region[0]);
        let cost = size.max(rows.saturating_mul(ROW_COST));
        let whole = cost <= WHOLE_BYTES || allowance.spend(cost);
        let hash = self.hash(memory, whole, is_there)?;
        Some(Fingerprint { hash, whole })
    }

    pub fn differs_from(
        &self,
        before: Fingerprint,
        memory: &dyn ProgramMemory,
        is_there: bool,
    ) -> bool {
        let now = self.hash(memory, before.whole, is_there);
        now.is_some_and(|now| now != before.hash)
    }

    /// Unless the memory `is_there` for sure, the system is asked first.
    fn hash(&self, host: &dyn ProgramMemory, whole: bool, is_there: bool) -> Option<u64> {
        let mut hasher = rustc_hash::FxHasher::default();
        let mut known_page = None;
        for Range { mut start, end } in self.runs(whole) {
            while start < end {
                let is_new_page = known_page.replace(start / PAGE) != Some(start / PAGE);
                let is_mapped = is_there || !is_new_page || host.is_mapped(Address(start));
                let length = (end - start).min(PAGE - start % PAGE);
                let hash = is_mapped.then(|| host.hash(Address(start), length as usize));
                hasher.write_u64(hash??);
                start += length;
            }
        }
        Some(hasher.finish())
    }
}

pub type Range = std::ops::Range<u64>;

pub fn overlap(a: &Range, b: &Range) -> bool {
    a.start < b.end && b.start < a.end
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn runs_reach_both_ends_and_never_a_gap(
            origin in [0..9u64, 0..9, 0..9],
            region in [1..2000u64, 1..100, 1..5],
            [row_gap, slice_gap] in [1..50u64, 0..3],
            whole: bool,
        ) {
            let row_pitch = region[0] + row_gap;
            let slice_pitch = row_pitch * (region[1] + slice_gap);
            let rect = Rect::new(origin, region, [row_pitch, slice_pitch]);
            let it = Region::new(Address(4096), rect).unwrap();
            let runs: Vec<_> = it.runs(whole).collect();
            prop_assert_eq!(runs[0].start..runs[runs.len() - 1].end, it.range());
            for run in &runs {
                let in_slice = (run.start - it.start().0) % slice_pitch;
                prop_assert!(in_slice / row_pitch < region[1]);
                prop_assert!(in_slice % row_pitch + (run.end - run.start) <= region[0]);
            }
            let covered: u64 = runs.iter().map(|run| run.end - run.start).sum();
            let sampled = SAMPLES * region[0].min(SAMPLE_BYTES);
            prop_assert_eq!(covered, if whole { it.size() } else { sampled });
        }

        #[test]
        fn no_rectangle_makes_a_run_overflow(pointer: u64, region: [u32; 3], pitches: [u16; 2]) {
            let rect = Rect::new([0; 3], region.map(u64::from), pitches.map(u64::from));
            if let Some(it) = Region::new(Address(pointer), rect) {
                prop_assert!(it.runs(false).all(|run| run.end <= it.range().end));
            }
        }
    }
}
