//! Where each element lies, and the checks on ranges.
//!
//! All pieces but the last hold the same power of two of elements. So a kernel finds an element with
//! a shift and a mask, and the seams of any array include those of one with larger pieces.

use crate::error::Mistake;
use std::ops::{Bound, Range, RangeBounds};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub len: usize,
    /// Of an element, in bytes.
    pub size: usize,
    /// A piece holds `1 << shift` elements.
    pub shift: u32,
}

/// Elements that lie together in one piece.
#[derive(Debug, PartialEq, Eq)]
pub struct Span {
    pub piece: usize,
    /// Within the piece.
    pub bytes: Range<usize>,
    /// The bytes of the range that come before.
    pub before: usize,
}

/// A command moves no more than this, so that no driver meets a size above 32 bits.
pub const MOST_BYTES: usize = 1 << 30;

impl Layout {
    /// One piece if `len` elements may be one, or else the largest pieces within `most` elements.
    pub fn new(len: usize, size: usize, most: usize) -> Self {
        let shift = match len <= most {
            true => usize::BITS - 1,
            false => most.ilog2(),
        };
        Self { len, size, shift }
    }

    pub fn piece_len(&self) -> usize {
        1 << self.shift
    }

    pub fn piece(&self, number: usize) -> Range<usize> {
        let start = number << self.shift;
        start..self.len.min(start + self.piece_len())
    }

    /// The elements from `index` on that one command can take.
    pub fn run_from(&self, index: usize) -> usize {
        (self.piece_len() - index % self.piece_len()).min((MOST_BYTES / self.size).max(1))
    }

    /// The piece of these elements, which must cross no seam, and their bytes in it.
    pub fn locate(&self, start: usize, count: usize) -> (usize, Range<usize>) {
        let first = start % self.piece_len() * self.size;
        (start >> self.shift, first..first + count * self.size)
    }

    pub fn spans(self, range: Range<usize>) -> impl Iterator<Item = Span> {
        let mut start = range.start;
        std::iter::from_fn(move || {
            let count = self.run_from(start).min(range.end - start);
            let (piece, bytes) = self.locate(start, count);
            let before = (start - range.start) * self.size;
            start += count;
            (count > 0).then_some(Span {
                piece,
                bytes,
                before,
            })
        })
    }

    pub fn range(&self, range: impl RangeBounds<usize>) -> Result<Range<usize>, Mistake> {
        let start = match range.start_bound() {
            Bound::Included(start) => *start as u128,
            Bound::Excluded(start) => *start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(end) => *end as u128 + 1,
            Bound::Excluded(end) => *end as u128,
            Bound::Unbounded => self.len as u128,
        };
        self.within(start, end)
    }

    pub fn counted(&self, start: usize, count: usize) -> Result<Range<usize>, Mistake> {
        self.within(start as u128, start as u128 + count as u128)
    }

    fn within(&self, start: u128, end: u128) -> Result<Range<usize>, Mistake> {
        let len = self.len;
        if start > end || end > len as u128 {
            return Err(Mistake::OutOfRange { start, end, len });
        }
        Ok(start as usize..end as usize)
    }
}

/// The bytes of `len` elements. Like a slice's, they fit an `isize`, so two indices add up safely.
pub fn bytes_of(len: usize, size: usize) -> Result<usize, Mistake> {
    if size == 0 {
        return Err(Mistake::ElementSize { size });
    }
    let fits = |bytes: &usize| isize::try_from(*bytes).is_ok();
    (len.checked_mul(size).filter(fits)).ok_or(Mistake::Overflow { len, size })
}

/// Cuts a range into parts of `step`, and a last one that may be shorter.
pub fn chunks(
    range: Range<usize>,
    step: usize,
) -> impl DoubleEndedIterator<Item = Range<usize>> + ExactSizeIterator {
    let end = range.end;
    (range.step_by(step)).map(move |start| start..end.min(start.saturating_add(step)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn spans_cover_a_range_in_order_and_stay_in_their_pieces(
            len in 1usize..1 << 36, size in 1usize..40, pieces in 1usize..50, ends: (usize, usize),
        ) {
            let most = len.div_ceil(pieces);
            let layout = Layout::new(len, size, most);
            let (a, b) = (ends.0 % (len + 1), ends.1 % (len + 1));
            let mut next = a.min(b);
            for span in layout.spans(a.min(b)..a.max(b)) {
                let piece = layout.piece(span.piece);
                prop_assert!(piece.len() <= most && span.bytes.end <= piece.len() * size);
                prop_assert!(span.bytes.len() <= MOST_BYTES);
                prop_assert_eq!(piece.start * size + span.bytes.start, next * size);
                prop_assert_eq!(span.before, (next - a.min(b)) * size);
                next += span.bytes.len() / size;
            }
            prop_assert_eq!(next, a.max(b));
        }
    }
}
