//! Reads kernels' signatures in the background.
//!
//! It begins when the driver's build does, which takes longer, so the answer is mostly there before
//! it is wanted.

use super::sources::{Source, Worker};
use super::{BuildKey, Event};
use std::sync::Arc;
use std::sync::mpsc::Sender;

pub type Reader = Worker<(BuildKey, Arc<Source>)>;

pub fn start(events: Sender<Event>) -> Reader {
    Reader::start(move |front_end, jobs| {
        for (key, source) in jobs {
            let signatures = source.survey(front_end).map(|it| it.signatures[..].into());
            let _ = events.send(Event::Signatures(key, signatures.unwrap_or_default()));
        }
    })
}
