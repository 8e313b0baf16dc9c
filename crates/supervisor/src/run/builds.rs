//! The programs that the processes build, and what clang can tell of them in the background.

use super::doubts::Doubts;
use super::footprints::Questions;
use super::sources::{Source, Sources, Worker};
use super::suspicions::Suspicions;
use super::{BuildKey, Event};
use clwhy_channel::{ProcessId, Request};
use clwhy_kernel::FrontEnd;
use clwhy_launch::program::Translation;
use clwhy_model::Lapse;
use std::sync::Arc;
use std::sync::mpsc::Sender;

pub struct Builds {
    pub doubts: Doubts,
    pub suspicions: Suspicions,
    sources: Sources,
    signatures: Worker<(BuildKey, Arc<Source>)>,
    footprints: Questions,
    lacks_clang: bool,
}

impl Builds {
    pub fn start(events: Sender<Event>) -> Self {
        Self {
            doubts: Doubts::default(),
            suspicions: Suspicions::start(events.clone()),
            sources: Sources::default(),
            signatures: Worker::<(BuildKey, Arc<Source>)>::start(move |front_end, jobs| {
                for (key, source) in jobs {
                    let signatures = source.survey(front_end).map(|it| it.signatures[..].into());
                    let _ = events.send(Event::Signatures(key, signatures.unwrap_or_default()));
                }
            }),
            footprints: Questions::default(),
            lacks_clang: false,
        }
    }

    /// Begins to read its signatures. The driver's build takes longer, so they are mostly there
    /// before they are wanted.
    pub fn add(&mut self, build: BuildKey, translation: Translation) {
        let front_end = self.signatures.front_end();
        self.lacks_clang |= !front_end.is_some_and(FrontEnd::is_runnable);
        let source = self.sources.add(translation);
        self.suspicions.note_build(build.0, build.1, source.clone());
        if self.signatures.add((build, source)) {
            self.doubts.expect(build);
        }
    }

    pub fn source(&self, (process, build): BuildKey) -> Option<Arc<Source>> {
        self.suspicions.source(process, build).cloned()
    }

    pub fn note_binary(&self, build: BuildKey, digest: u64) {
        if let (Some(front_end), Some(source)) = (self.signatures.front_end(), self.source(build)) {
            front_end.note_binary(digest, &source.translation);
        }
    }

    pub fn source_of_binary(&self, digest: u64) -> Option<Translation> {
        self.signatures.front_end()?.source_of_binary(digest)
    }

    pub fn ask_footprints(&mut self, build: BuildKey, request: Request) {
        self.footprints.ask(self.source(build).as_ref(), request);
    }

    /// Whether a deferred check of the process still waits for clang.
    pub fn concern(&self, process: ProcessId) -> bool {
        self.doubts.concern(process) || self.suspicions.concern(process)
    }

    pub fn are_settled(&self) -> bool {
        self.doubts.are_settled() && self.suspicions.are_settled()
    }

    pub fn forget(&mut self, process: ProcessId) {
        self.doubts.forget(process);
        self.suspicions.forget(process);
    }

    /// Why some source went unread, if any did.
    pub fn lapse(&self) -> Option<Lapse> {
        match self.lacks_clang {
            true => Some(Lapse::Source),
            false => self
                .doubts
                .has_met_unread_source
                .then_some(Lapse::UnreadSource),
        }
    }
}
