//! What a program leaves behind as it ends.

use crate::rules::order::unflushed_command::UnflushedCommand;
use crate::rules::resources::leak::{self, Leak, ProcessEnd};
use crate::rules::resources::left_at_exit::LeftAtExit;
use crate::track::host_memory;
use crate::{Fault, LiveObjects, Model, Site};

pub use crate::track::races::open_mappings;

/// A warning for each leak, and one note for all else.
pub fn leaks(census: Vec<LiveObjects>, end: ProcessEnd) -> Vec<(Site, Fault)> {
    let (leaks, rest): (Vec<_>, Vec<_>) = census.into_iter().partition(|it| leak::grows(it, end));
    let leaks = leaks
        .into_iter()
        .map(|objects| (objects.born, Leak { objects, end }.into()));
    let note = rest
        .first()
        .map(|it| it.born)
        .filter(|_| end != ProcessEnd::CutShort);
    leaks
        .chain(note.map(|site| (site, LeftAtExit(rest).into())))
        .collect()
}

/// What the program leaves unfinished as it exits.
pub fn unfinished(model: &Model) -> Vec<(Site, Fault)> {
    let mut found = model.unjudged_polls.at_exit(|it| {
        let fault = UnflushedCommand::of_loop(it);
        (fault.site(), fault.into())
    });
    if model.sees_order() {
        found.extend(host_memory::never_awaited(&model.host_memory));
    }
    found
}
