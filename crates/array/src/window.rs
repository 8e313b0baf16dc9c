//! The elements that one run of a kernel sees.

use crate::arg::Access;
use crate::error::Mistake;
use std::ops::Range;

/// No window is longer, so that a kernel that indexes with an `int` runs unchanged.
pub const LONGEST_WINDOW: usize = 1 << 30;
/// Windows are cut to multiples of this where they can be, so that a driver finds a good local size.
pub const GRAIN: usize = 4096;

/// What one run of the kernel sees, and the part of that whose results count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    pub seen: Range<usize>,
    pub kept: Range<usize>,
    /// It sees elements that lie within a halo of the array's ends.
    is_outermost: bool,
}

impl Window {
    /// `kept` with its halo, which stops at the ends of the array.
    pub fn around(kept: Range<usize>, halo: usize, len: usize) -> Self {
        let seen = kept.start.saturating_sub(halo)..len.min(kept.end + halo);
        let is_outermost = seen.start < halo || len - seen.end < halo;
        Self {
            seen,
            kept,
            is_outermost,
        }
    }

    /// Where the kept elements start in the window.
    pub fn lead(&self) -> usize {
        self.kept.start - self.seen.start
    }

    /// Many stencils skip the ends of their output, so there its old values matter.
    pub fn access(&self, declared: Access) -> Access {
        match declared {
            Access::Write if self.is_outermost => Access::Both,
            _ => declared,
        }
    }
}

/// The elements that a window of at most `limit` can keep, and about `wanted` if the halo allows.
pub fn kept_len(wanted: usize, limit: usize, halo: usize, len: usize) -> Result<usize, Mistake> {
    let limit = limit.min(LONGEST_WINDOW);
    // No more than half of the work goes to the halo.
    let seen = wanted.max(halo.saturating_mul(4)).clamp(1, limit.max(1));
    if len <= seen.min(limit) {
        return Ok(len.max(1));
    }
    let even = seen / GRAIN * GRAIN;
    let seen = limit.min(if even / 3 > halo { even } else { seen });
    seen.checked_sub(2 * halo)
        .filter(|kept| *kept > 0)
        .ok_or(Mistake::HaloTooWide { halo, limit })
}
