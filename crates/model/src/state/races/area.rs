//! Where two boxes of bytes meet.

use crate::geometry::{Rect, Span};
use serde::{Deserialize, Serialize};

/// Boxes that interleave for longer than this without meeting are taken not to meet.
const MOST_STEPS: usize = 4096;

/// Rows of bytes in linear memory. Each starts at or after the end of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Area {
    pub start: u64,
    /// One past the last byte.
    pub end: u64,
    /// Bytes of a row, rows of a slice, and slices.
    pub shape: [u64; 3],
    row_pitch: u64,
    slice_pitch: u64,
}

impl Area {
    pub fn of_span(span: Span) -> Self {
        let size = span.size.min(u64::MAX - span.offset);
        Self {
            start: span.offset,
            end: span.offset + size,
            shape: [size, 1, 1],
            row_pitch: size,
            slice_pitch: size,
        }
    }

    /// None if it is empty, or its rows overlap or reach past the address space.
    pub fn of_rect(rect: Rect, base: u64) -> Option<Self> {
        let [width, rows, slices] = rect.region;
        let start = base.checked_add(rect.start().try_into().ok()?)?;
        let end = base.checked_add(rect.end().try_into().ok()?)?;
        let size = width.checked_mul(rows)?.checked_mul(slices)?;
        let row_pitch = if rows == 1 { width } else { rect.row_pitch };
        let slice = row_pitch.checked_mul(rows)?;
        let slice_pitch = if slices == 1 { slice } else { rect.slice_pitch };
        if size == 0 || width > row_pitch || slice > slice_pitch {
            return None;
        }
        Some(match size == end - start {
            true => Self::of_span(Span::new(start, size)),
            false => Self {
                start,
                end,
                shape: rect.region,
                row_pitch,
                slice_pitch,
            },
        })
    }

    /// With the gaps between its rows.
    pub fn range(&self) -> std::ops::Range<u64> {
        self.start..self.end
    }

    pub fn moved(self, by: u64) -> Self {
        let (start, end) = (self.start.saturating_add(by), self.end.saturating_add(by));
        Self { start, end, ..self }
    }

    pub fn is_contiguous(&self) -> bool {
        self.shape[1..] == [1, 1]
    }

    /// Its first byte that is not before `from`.
    fn next_byte(&self, from: u64) -> Option<u64> {
        if from.max(self.start) >= self.end {
            return None;
        }
        let distance = from.saturating_sub(self.start);
        let within = distance % self.slice_pitch;
        let (row, column) = (within / self.row_pitch, within % self.row_pitch);
        let ahead = match (row, column) {
            _ if row < self.shape[1] && column < self.shape[0] => 0,
            _ if row + 1 < self.shape[1] => self.row_pitch - column,
            _ => self.slice_pitch - within,
        };
        Some(self.start + distance + ahead)
    }

    /// Whether the two are tiles of one grid that lie side by side, which no walk need show.
    fn lies_beside(&self, other: &Self) -> bool {
        let pitch = self.row_pitch;
        let on_grid = |it: &Self| it.row_pitch == pitch && it.slice_pitch.is_multiple_of(pitch);
        let apart = self.start.abs_diff(other.start) % pitch;
        let (first, second) = match self.start <= other.start {
            true => (self, other),
            false => (other, self),
        };
        on_grid(self)
            && on_grid(other)
            && first.shape[0] <= apart
            && second.shape[0] <= pitch - apart
    }

    /// The first byte that is in both.
    #[inline]
    pub fn meets(&self, other: &Self) -> Option<u64> {
        let mut byte = self.start.max(other.start);
        if byte >= self.end.min(other.end) {
            return None;
        }
        if self.is_contiguous() && other.is_contiguous() {
            return Some(byte);
        }
        if self.lies_beside(other) {
            return None;
        }
        for _ in 0..MOST_STEPS {
            let mine = self.next_byte(byte)?;
            byte = other.next_byte(mine)?;
            if byte == mine {
                return Some(byte);
            }
        }
        None
    }

    /// True only if every byte of `other` is in this.
    pub fn covers(&self, other: &Self) -> bool {
        self == other
            || (self.is_contiguous() && self.start <= other.start && other.end <= self.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::collections::BTreeSet;

    /// An area, and its bytes as the rectangle's own formula gives them.
    fn area() -> impl Strategy<Value = (Area, BTreeSet<u64>)> {
        let region = [1..5u64, 1..4, 1..3];
        (0..40u64, region, 0..5u64, 0..2u64).prop_map(|(base, region, row_gap, slice_gap)| {
            let row = region[0] + row_gap;
            let slice = row * (region[1] + slice_gap);
            let rows =
                (0..region[2]).flat_map(|z| (0..region[1]).map(move |y| z * slice + y * row));
            let bytes = rows.flat_map(|start| base + start..base + start + region[0]);
            let rect = Rect::new([0; 3], region, [row, slice]);
            (Area::of_rect(rect, base).unwrap(), bytes.collect())
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(3),
            cases: 5000,
            ..Default::default()
        })]

        #[test]
        fn areas_meet_at_the_first_byte_that_both_have((a, in_a) in area(), (b, in_b) in area()) {
            prop_assert_eq!(a.meets(&b), in_a.intersection(&in_b).next().copied());
            prop_assert!(!a.covers(&b) || in_a.is_superset(&in_b));
        }

        #[test]
        fn no_numbers_overflow(region: [u32; 3], pitches: [u64; 2], base: u64, span: [u64; 2]) {
            let rect = Rect::new([0; 3], region.map(|it| u64::from(it) % 3 + 1), pitches.map(|it| it >> 2));
            let span = Area::of_span(Span::new(span[0], span[1]));
            if let Some(area) = Area::of_rect(rect, base >> 1) {
                prop_assert_eq!(area.meets(&span), span.meets(&area));
            }
        }
    }
}
