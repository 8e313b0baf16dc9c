//! Reads kernels' signatures in the background.
//!
//! It begins when the driver's build does, which takes longer, so the answer is mostly there before
//! it is wanted.

use super::{BuildKey, Event};
use clwhy_api::signature::{Signature, Translation};
use clwhy_kernel::FrontEnd;
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

pub fn start(events: Sender<Event>) -> Sender<(BuildKey, Arc<Translation>)> {
    let (jobs, queue) = mpsc::channel::<(BuildKey, Arc<Translation>)>();
    std::thread::spawn(move || {
        let front_end = std::cell::LazyCell::new(FrontEnd::find);
        // Test suites build the same source in process after process.
        let (hasher, mut known) = (
            RandomState::new(),
            FxHashMap::<u64, Arc<[Signature]>>::default(),
        );
        for (key, translation) in queue {
            let read = || {
                front_end
                    .as_ref()
                    .and_then(|it| it.signatures(&translation).ok())
                    .unwrap_or_default()
                    .into()
            };
            // An included file may have changed in between.
            let includes = translation.source.windows(7).any(|word| word == b"include");
            let signatures = if includes {
                read()
            } else {
                known
                    .entry(hasher.hash_one(&translation))
                    .or_insert_with(read)
                    .clone()
            };
            let _ = events.send(Event::Signatures(key, signatures));
        }
    });
    jobs
}
