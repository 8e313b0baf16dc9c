//! Reads, copies and maps of memory that may be unwritten.

use super::is_timed;
use super::view::{View, takers_key};
use crate::Check;
use crate::geometry::Extent;
use crate::rules::contents::record::element_size;
use crate::rules::contents::unwritten_read::{Finding, Part, UnwrittenRead};
use crate::state::contents::Runs;
use crate::state::objects::{Access, Target, Touch};
use crate::track::touches::Enqueued;
use clwhy_api::constants::CL_MAP_READ;
use std::sync::atomic::Ordering::Relaxed;

/// A transfer from this size on can be a measurement of bandwidth without a profiling queue.
const BULK: u64 = 1 << 20;

pub fn hands_to_host(touches: &[Touch]) -> bool {
    touches.iter().any(|touch| match touch.access {
        Access::Map(flags) => flags & CL_MAP_READ != 0,
        Access::Write => matches!(touch.target, Target::Host(_)),
        _ => false,
    })
}

/// `lent` memory may be mapped only to get a pointer.
pub fn read(
    check: &Check,
    enqueued: &Enqueued,
    touch: &Touch,
    view: &View,
    runs: &Runs,
    lent: bool,
) -> Option<()> {
    let hull = runs.ranges.first()?.start..runs.ranges.last()?.end;
    let size = hull
        .end
        .checked_sub(hull.start)
        .filter(|size| *size > 0 && hull.end <= view.range.end)?;
    let history = view.contents.history();
    let (written, takers) = (&history.written, takers_key(&history, &hull));
    if runs.ranges.iter().all(|run| written.covers(run)) || lent && takers.is_none() {
        return None;
    }
    let is_partial = runs.ranges.iter().any(|run| written.meets(run));
    let is_untouched = takers.is_none() && written.all().is_empty();
    let is_bytes = matches!(touch.extent, Extent::Bytes(_));
    let counts_elements =
        is_bytes && hull == (0..view.contents.size) && element_size(written, size).is_some();
    let lacks_much = is_bytes && written.widest_gap(&hull) >= size.div_ceil(4);
    drop(history);

    let is_idle = || {
        check
            .context()
            .is_some_and(|it| !it.contents.has_launched.load(Relaxed))
    };
    let finding = match is_partial {
        true if counts_elements && hands_to_host(enqueued.touches) => Finding::ShortWrite,
        true if lacks_much
            && takers.is_none()
            && hands_to_host(enqueued.touches)
            && !is_timed(check) =>
        {
            Finding::Gap
        }
        true if runs.exact && takers.is_none() => Finding::Partial,
        true => return None,
        // Programs read one byte to wait for a queue, or to have the memory committed.
        false if is_untouched && is_bytes && size == 1 => Finding::Exercise,
        false if is_untouched && (size >= BULK && is_idle() || is_timed(check)) => {
            Finding::Exercise
        }
        false => Finding::Unwritten,
    };
    let part = match touch.extent {
        Extent::Pixels { origin, region } => Part::Pixels { origin, region },
        _ => {
            let bytes = hull.start - view.range.start..hull.end - view.range.start;
            if is_bytes {
                Part::Bytes(bytes)
            } else {
                Part::Rect(bytes)
            }
        }
    };
    let maps = touch.access != Access::Read;
    check.defer(("unwritten-read", finding, takers), || UnwrittenRead {
        record: view.record(&hull),
        part,
        maps,
        finding,
    });
    Some(())
}
