//! Reads, copies and maps of memory that may be unwritten.

use super::is_timed;
use super::window::{ContentsWindow, kernel_uses_key};
use crate::Check;
use crate::geometry::Extent;
use crate::rules::contents::record::element_size;
use crate::rules::contents::unwritten_read::{Lack, ReadPart, UnwrittenRead};
use crate::state::contents::Runs;
use crate::state::objects::{AccessKind, MemoryAccess, Target};
use crate::track::accesses::Enqueued;
use clwhy_api::constants::CL_MAP_READ;
use std::sync::atomic::Ordering::Relaxed;

/// A transfer from this size on can be a measurement of bandwidth without a profiling queue.
const BULK: u64 = 1 << 20;

pub fn hands_to_host(accesses: &[MemoryAccess]) -> bool {
    accesses.iter().any(|access| match access.kind {
        AccessKind::Map(flags) => flags & CL_MAP_READ != 0,
        AccessKind::Write => matches!(access.target, Target::Host(_)),
        _ => false,
    })
}

/// `lent` memory may be mapped only to get a pointer.
pub fn read(
    check: &Check,
    enqueued: &Enqueued,
    access: &MemoryAccess,
    window: &ContentsWindow,
    runs: &Runs,
    lent: bool,
) -> Option<()> {
    let hull = runs.ranges.first()?.start..runs.ranges.last()?.end;
    let size = hull
        .end
        .checked_sub(hull.start)
        .filter(|size| *size > 0 && hull.end <= window.range.end)?;
    let history = window.contents.history();
    let (written, kernel_uses) = (&history.written, kernel_uses_key(&history, &hull));
    if runs.ranges.iter().all(|run| written.covers(run)) || lent && kernel_uses.is_none() {
        return None;
    }
    let is_partial = runs.ranges.iter().any(|run| written.meets(run));
    let is_untouched = kernel_uses.is_none() && written.all().is_empty();
    let is_bytes = matches!(access.extent, Extent::Bytes(_));
    let counts_elements =
        is_bytes && hull == (0..window.contents.size) && element_size(written, size).is_some();
    let lacks_much = is_bytes && written.widest_gap(&hull) >= size.div_ceil(4);
    drop(history);

    let is_idle = || {
        check
            .context()
            .is_some_and(|it| !it.contents.has_launched.load(Relaxed))
    };
    let lack = match is_partial {
        true if counts_elements && hands_to_host(enqueued.accesses) => Lack::ShortWrite,
        true if lacks_much
            && kernel_uses.is_none()
            && hands_to_host(enqueued.accesses)
            && !is_timed(check) =>
        {
            Lack::Gap
        }
        true if runs.exact && kernel_uses.is_none() => Lack::Partial,
        true => return None,
        // Programs read one byte to wait for a queue, or to have the memory committed.
        false if is_untouched && is_bytes && size == 1 => Lack::Exercise,
        false if is_untouched && (size >= BULK && is_idle() || is_timed(check)) => Lack::Exercise,
        false => Lack::Unwritten,
    };
    let part = match access.extent {
        Extent::Pixels { origin, region } => ReadPart::Pixels { origin, region },
        _ => {
            let bytes = hull.start - window.range.start..hull.end - window.range.start;
            if is_bytes {
                ReadPart::Bytes(bytes)
            } else {
                ReadPart::Rect(bytes)
            }
        }
    };
    let maps = access.kind != AccessKind::Read;
    check.defer(("unwritten-read", lack, kernel_uses), || UnwrittenRead {
        record: window.record(&hull),
        part,
        maps,
        lack,
    });
    Some(())
}
