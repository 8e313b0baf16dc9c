//! The outcomes of a sweep.

use super::{BOLD, place::FrameNames};
use crate::SweptSite;
use crate::text::{counted, plain};
use itertools::Itertools;

/// A line for each site if `each`, and then the totals. Nothing if there was no sweep.
pub fn outcomes(sites: &[SweptSite], each: bool, places: &FrameNames) -> String {
    if sites.is_empty() {
        return String::new();
    }
    let line = |site: &SweptSite| {
        let place = String::from_iter(site.stack.first().map(|it| places.long(it)));
        format!(
            "{:11} {:40} {place}\n",
            site.outcome.word(),
            plain(&site.name)
        )
    };
    let lines = String::from_iter(sites.iter().filter(|_| each).map(line));
    let totals = sites
        .iter()
        .map(|it| it.outcome)
        .sorted()
        .dedup_with_count();
    let totals = totals.map(|(count, it)| format!("{count} {}", it.word()));
    let sites = counted(sites.len() as u64, "call site");
    format!(
        "{lines}{BOLD}clwhy:{BOLD:#} {sites}: {}\n",
        totals.format(", ")
    )
}
