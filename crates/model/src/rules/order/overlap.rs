//! Whether two commands, of which one writes, touch the same byte.

use super::reported_access::{Action, ReportedAccess};
use crate::ArgumentUse;
use crate::geometry::Span;
use crate::state::races::Area;
use clwhy_launch::usage::SourceAccess;

/// The bytes that one command reads, or those that it writes.
struct AccessedBytes {
    /// Some of them.
    known: Vec<Area>,
    /// None of them lies outside this.
    bound: Area,
}

impl AccessedBytes {
    /// None if it makes no such access, or is not seen to.
    fn of(side: &ReportedAccess, writing: bool) -> Option<Self> {
        let bound = side.place.area;
        let known = match &side.action {
            Action::Launches(argument) => in_launch(side, argument, side.source_access(writing)?),
            _ if side.writes() == Some(writing) => vec![bound],
            _ => return None,
        };
        Some(Self { known, bound })
    }

    fn meets(&self, other: &Self) -> bool {
        let hits = |a: &Self, b: &Self| {
            let meets = |area: &Area| b.known.iter().any(|it| it.meets(area).is_some());
            (a.known.iter()).any(|area| area.covers(&b.bound) || meets(area))
        };
        hits(self, other) || hits(other, self)
    }
}

fn in_launch(side: &ReportedAccess, argument: &ArgumentUse, access: &SourceAccess) -> Vec<Area> {
    let whole = side.place.area;
    if let Some(pixels) = side.place.view.pixels {
        // Coordinates are not traced. With a work-item for each pixel, it likely takes them all.
        let sizes = argument.launch.iter().flat_map(|it| it.range.global);
        let takes_all = access.sure && sizes.fold(1, u64::saturating_mul) >= pixels;
        return takes_all.then_some(whole).into_iter().collect();
    }
    let inside = access.bytes.iter().filter_map(|bytes| {
        let start = whole.start.checked_add(bytes.start)?;
        let end = whole.start.saturating_add(bytes.end).min(whole.end);
        (start < end).then(|| Area::of_span(Span::new(start, end - start)))
    });
    inside.collect()
}

/// False where a kernel's source does not show it.
pub fn is_seen_to_collide(a: &ReportedAccess, b: &ReportedAccess) -> bool {
    let disturbs = |writer: &ReportedAccess, other: &ReportedAccess| {
        let mut touched = [true, false]
            .map(|it| AccessedBytes::of(other, it))
            .into_iter()
            .flatten();
        AccessedBytes::of(writer, true).is_some_and(|written| touched.any(|it| it.meets(&written)))
    };
    disturbs(a, b) || disturbs(b, a)
}
