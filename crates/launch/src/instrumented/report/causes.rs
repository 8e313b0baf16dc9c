//! Tells the faults of one launch from what only follows from them.

use super::{ReportEntry, Wrong};
use crate::instrumented::{Action, InstrumentedProgram};

/// Leaves out the faults that only follow from another, and puts the rest in a steady order.
pub fn root_causes(program: &InstrumentedProgram, all: &[ReportEntry]) -> Vec<ReportEntry> {
    let kept = all
        .iter()
        .filter(|it| !all.iter().any(|cause| follows(program, it, cause)));
    let mut kept: Vec<_> = kept.map(|it| from_the_readers_side(program, *it)).collect();
    let race = |entry: &ReportEntry| match entry.wrong {
        Wrong::Race { other_site, .. } => Some((entry.site, other_site)),
        _ => None,
    };
    let line = |site: u32| {
        let site = program.sites.get(site as usize)?;
        Some((site.place.unit, site.place.line))
    };
    kept.sort_by_key(|it| (line(it.site), it.site, race(it)));
    kept.dedup_by_key(|it| race(it).ok_or((it.site, it.wrong)));
    kept
}

fn follows(program: &InstrumentedProgram, entry: &ReportEntry, cause: &ReportEntry) -> bool {
    use Wrong::*;
    let is_same_region = entry.region == cause.region;
    let is = |site: u32, action| {
        (program.sites.get(site as usize)).is_some_and(|it| it.action == action)
    };
    let is_arithmetic = is(entry.site, Action::Arithmetic);
    match (entry.wrong, cause.wrong) {
        // A skipped access may have given it a 0. Only one that becomes an integer can have led there.
        (NonFinite(own), OutOfBounds { .. } | Misaligned { .. })
            if own
                .sink
                .site
                .is_some_and(|it| is(it, Action::Write) || is(it, Action::Update)) =>
        {
            true
        }
        // A skipped read gives 0.
        (
            Operands(_) | NonFinite(_),
            OutOfBounds { .. } | Misaligned { .. } | OutsideImage { .. },
        ) => !is_arithmetic,
        (Operands(own), NonFinite(_)) => own
            .values
            .iter()
            .flatten()
            .any(|it| !it.float().is_finite()),
        (NonFinite(own), NonFinite(other)) => {
            let says_less = own.sink.site.is_none() || !own.is_nan && other.is_nan;
            entry.site == cause.site && says_less && other.sink.site.is_some()
        }
        (Race { .. } | Unwritten { .. }, Barrier) => true,
        // A barrier would mend only the part that lies within a group.
        (
            Race {
                same_group: true, ..
            },
            Race { same_group, .. },
        ) => is_same_region && !same_group,
        (Unwritten { .. } | Subscript { .. }, OutOfBounds { .. } | Misaligned { .. }) => {
            is_same_region
        }
        // A read that overtakes its write also finds the memory unwritten.
        (Unwritten { .. }, Race { other_site, .. }) => {
            [cause.site, other_site].contains(&entry.site)
        }
        _ => false,
    }
}

/// Either side of a race may notice it. It is told at the read, which gets the wrong value.
fn from_the_readers_side(program: &InstrumentedProgram, mut entry: ReportEntry) -> ReportEntry {
    let reads = |site: u32| Some(program.sites.get(site as usize)?.action == Action::Read);
    let rank = |site| (reads(site), site);
    if let Wrong::Race {
        other_site,
        other_item: Some(other_item),
        ..
    } = &mut entry.wrong
        && rank(*other_site) > rank(entry.site)
    {
        std::mem::swap(other_site, &mut entry.site);
        std::mem::swap(other_item, &mut entry.first_item);
        entry.last_item = entry.first_item;
    }
    entry
}
