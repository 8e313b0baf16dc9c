//! Filling any part of a buffer with an element of any size.

use crate::cl::{Batch, Buffer};
use crate::error::Result;
use crate::layout::MOST_BYTES;
use std::ops::Range;

/// The longest pattern of `clEnqueueFillBuffer`.
const LONGEST_PATTERN: usize = 128;

/// Fills the start, and then copies what is filled onto the rest.
///
/// The driver's own fill goes no further than `MOST_BYTES` into a buffer: NVIDIA's counts in 32 bits,
/// and past them it hangs or faults.
pub fn fill(batch: &mut Batch, buffer: &Buffer, bytes: Range<usize>, element: &[u8]) -> Result<()> {
    let longest = (MOST_BYTES / element.len()).max(1) * element.len();
    let reach = bytes.end.min(longest);
    let mut done = match pattern_of(element) {
        Some(pattern) if bytes.start < reach => batch
            .fill(buffer, bytes.start..reach, pattern)
            .map(|()| reach),
        _ => batch
            .write(buffer, bytes.start, element)
            .map(|()| bytes.start + element.len()),
    }?;
    while done < bytes.end {
        let more = (done - bytes.start).min(bytes.end - done).min(longest);
        batch.copy(buffer, bytes.start..bytes.start + more, buffer, done)?;
        done += more;
    }
    Ok(())
}

/// A pattern that the driver takes and that repeats to give the element: of four bytes if it can be,
/// since drivers fill a pattern at a time.
fn pattern_of(element: &[u8]) -> Option<&[u8]> {
    let powers = element.len().trailing_zeros().min(2)..=LONGEST_PATTERN.ilog2();
    let mut patterns = powers.filter_map(|power| element.get(..1 << power));
    patterns.find(|pattern| element.chunks(pattern.len()).all(|part| part == *pattern))
}
