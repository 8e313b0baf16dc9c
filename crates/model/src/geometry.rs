//! The bytes that a command touches. Sums are taken in 128 bits, so no argument can overflow them.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub offset: u64,
    pub size: u64,
}

impl Span {
    pub fn new(offset: u64, size: u64) -> Self {
        Self { offset, size }
    }

    pub fn end(self) -> u128 {
        u128::from(self.offset) + u128::from(self.size)
    }

    pub fn fits_in(self, size: u64) -> bool {
        self.end() <= size.into()
    }

    /// How many bytes the two have in common.
    pub fn shared(self, other: Self) -> u128 {
        let start = self.offset.max(other.offset);
        self.end().min(other.end()).saturating_sub(start.into())
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}..{}", self.offset, self.end())
    }
}

/// A box of bytes in linear memory, as the rectangle transfers describe one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rect {
    pub origin: [u64; 3],
    pub region: [u64; 3],
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl Rect {
    /// A pitch of 0 stands for rows, or slices, that follow each other without a gap.
    pub fn new(origin: [u64; 3], region: [u64; 3], [row_pitch, slice_pitch]: [u64; 2]) -> Self {
        let or = |pitch, packed| if pitch == 0 { packed } else { pitch };
        let row_pitch = or(row_pitch, region[0]);
        Self {
            origin,
            region,
            row_pitch,
            slice_pitch: or(slice_pitch, row_pitch.saturating_mul(region[1])),
        }
    }

    fn distance(&self, [x, y, z]: [u64; 3]) -> u128 {
        let rows = u128::from(y) * u128::from(self.row_pitch);
        let slices = u128::from(z) * u128::from(self.slice_pitch);
        rows.saturating_add(slices).saturating_add(x.into())
    }

    pub fn start(&self) -> u128 {
        self.distance(self.origin)
    }

    /// One past the last byte: the last row has no padding.
    pub fn end(&self) -> u128 {
        let [width, height, depth] = self.region;
        let last_row = [width, height.saturating_sub(1), depth.saturating_sub(1)];
        self.start().saturating_add(self.distance(last_row))
    }

    /// Whether this box shares a byte with its copy `shift` bytes on. Its pitches must be valid.
    ///
    /// They do if the shift is a whole number of slices, rows and bytes, each less than the region
    /// in size. A row is no longer than its pitch, so each count has only two candidates.
    pub fn meets_itself_at(&self, shift: u128) -> bool {
        let remainders = |distance: u128, pitch: u64, count: u64| {
            let pitch = u128::from(pitch.max(1));
            let (steps, rest) = (distance / pitch, distance % pitch);
            let below = (steps < count.into()).then_some(rest);
            let above = (steps.saturating_add(1) < count.into()).then_some(pitch - rest);
            below.into_iter().chain(above)
        };
        remainders(shift, self.slice_pitch, self.region[2])
            .flat_map(|rest| remainders(rest, self.row_pitch, self.region[1]))
            .any(|rest| rest < self.region[0].into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// Any part of the target: that of a kernel's argument, or of an unmap.
    Any,
    Bytes(Span),
    Rect(Rect),
    Pixels {
        origin: [u64; 3],
        region: [u64; 3],
    },
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::collections::BTreeSet;

    fn every_byte(rect: &Rect) -> BTreeSet<u128> {
        let [width, height, depth] = rect.region;
        let mut bytes = BTreeSet::new();
        for z in 0..depth {
            for y in 0..height {
                let row = rect.start() + u128::from(z * rect.slice_pitch + y * rect.row_pitch);
                bytes.extend(row..row + u128::from(width));
            }
        }
        bytes
    }

    fn valid_rect() -> impl Strategy<Value = Rect> {
        let small = || [0..4u64, 0..4, 0..4];
        (small(), small(), 0..6u64, 0..4u64).prop_map(|(origin, region, row_gap, slice_gap)| {
            let region = region.map(|side| side + 1);
            let row_pitch = region[0] + row_gap;
            Rect::new(
                origin,
                region,
                [row_pitch, row_pitch * (region[1] + slice_gap)],
            )
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(2),
            cases: 2000,
            ..Default::default()
        })]

        #[test]
        fn a_rectangle_ends_after_its_last_byte(rect in valid_rect()) {
            prop_assert_eq!(every_byte(&rect).last().map(|last| last + 1), Some(rect.end()));
        }

        #[test]
        fn overlap_agrees_with_comparing_every_byte(rect in valid_rect(), shift in 0..200u128) {
            let bytes = every_byte(&rect);
            let expected = bytes.iter().any(|byte| bytes.contains(&(byte + shift)));
            prop_assert_eq!(rect.meets_itself_at(shift), expected);
        }

        #[test]
        fn no_rectangle_wraps_around(origin: [u64; 3], region: [u64; 3], pitches: [u64; 2]) {
            let rect = Rect::new(origin, region, pitches);
            prop_assert!(rect.end() >= rect.start() && rect.start() >= origin[0].into());
        }

        #[test]
        fn spans_share_the_bytes_that_both_contain(a: [u8; 2], b: [u8; 2]) {
            let span = |[offset, size]: [u8; 2]| Span::new(offset.into(), size.into());
            let has = |span: Span, byte: u128| (span.offset.into()..span.end()).contains(&byte);
            let common = (0..512).filter(|byte| has(span(a), *byte) && has(span(b), *byte));
            prop_assert_eq!(span(a).shared(span(b)), common.count() as u128);
        }
    }
}
