//! What a program leaves behind as it ends.

use crate::rules::host_memory::read_not_awaited;
use crate::rules::order::unflushed_command::UnflushedCommand;
use crate::rules::resources::{leak, left_at_exit};
use crate::{Fault, LiveObjects, Model, ProcessEnd, Site};

pub use crate::track::races::open_mappings;

/// A warning for each leak, and one note for all else.
pub fn leaks(census: Vec<LiveObjects>, end: ProcessEnd) -> Vec<(Site, Fault)> {
    let (mut found, mut rest) = (Vec::new(), Vec::new());
    for objects in census {
        match leak::check([&objects], end) {
            Err(leak) => found.push((objects.born, leak.into())),
            Ok(()) => rest.push(objects),
        }
    }
    let note = left_at_exit::check(rest, end).err();
    found.extend(note.map(|(site, fault)| (site, fault.into())));
    found
}

/// What the program leaves unfinished as it exits.
pub fn unfinished(model: &Model) -> Vec<(Site, Fault)> {
    let mut found = model.unjudged_polls.at_exit(|it| {
        let fault = UnflushedCommand::of_loop(it);
        (fault.site(), fault.into())
    });
    if model.sees_order() {
        let memory = &model.host_memory;
        found.extend(memory.transfers.at_exit(|it| {
            let fault = read_not_awaited::check_at_exit(it, memory).err()?;
            Some((it.command.site, fault.into()))
        }));
    }
    found
}
