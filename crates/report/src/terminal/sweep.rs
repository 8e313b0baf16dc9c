//! The outcomes of a sweep.

use super::{BOLD, place::FrameNames};
use crate::SweptSite;
use crate::text::{counted, plain};
use std::collections::BTreeMap;

/// A line for each site if `each`, and then the totals. Nothing if there was no sweep.
pub fn outcomes(sites: &[SweptSite], each: bool, places: &FrameNames) -> String {
    if sites.is_empty() {
        return String::new();
    }
    let (mut text, mut totals) = (String::new(), BTreeMap::new());
    for site in sites {
        *totals.entry(site.outcome).or_insert(0) += 1;
        if each {
            let place = site
                .stack
                .first()
                .map(|it| places.long(it))
                .unwrap_or_default();
            text += &format!(
                "{:11} {:40} {place}\n",
                site.outcome.word(),
                plain(&site.name)
            );
        }
    }
    let totals = Vec::from_iter(
        totals
            .iter()
            .map(|(outcome, count)| format!("{count} {}", outcome.word())),
    );
    let sites = counted(sites.len() as u64, "call site");
    format!(
        "{text}{BOLD}clwhy:{BOLD:#} {sites}: {}\n",
        totals.join(", ")
    )
}
