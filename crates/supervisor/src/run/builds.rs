//! The programs that the processes build, and what clang can tell of them in the background.

use super::deferred::{Compiled, DeferredChecks, Job};
use super::footprints::Questions;
use super::sources::{BuildSource, Sources, Worker};
use super::{BuildKey, Event};
use crate::triage::Key;
use clwhy_channel::{Compiler, ProcessId, Reply, Request};
use clwhy_kernel::FrontEnd;
use clwhy_launch::program::Translation;
use clwhy_launch::signature::Parameter;
use clwhy_model::{DeferredCheck, Site, SkippedCheck};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::mpsc::Sender;

type Task = Box<dyn FnOnce(Option<&FrontEnd>) + Send>;

pub struct Builds {
    pub deferred: DeferredChecks,
    sources: Sources,
    of_processes: FxHashMap<ProcessId, FxHashMap<u64, Arc<BuildSource>>>,
    /// Signatures have a thread of their own, since a probe may wait for them.
    signatures: Worker<Task>,
    usages: Worker<Job>,
    footprints: Questions,
    events: Sender<Event>,
    lacks_clang: bool,
    pub has_met_unread_source: bool,
}

impl Builds {
    pub fn start(events: Sender<Event>) -> Self {
        let done = events.clone();
        Self {
            deferred: DeferredChecks::default(),
            sources: Sources::default(),
            of_processes: FxHashMap::default(),
            signatures: Worker::<Task>::start(|front_end, tasks| {
                tasks.for_each(|it| it(front_end))
            }),
            usages: Worker::<Job>::start(move |front_end, jobs| {
                let mut compiled = Compiled::default();
                for mut job in jobs {
                    job.look_up(front_end, Some(&mut compiled));
                    _ = done.send(Event::LookedUp(job));
                }
            }),
            footprints: Questions::default(),
            events,
            lacks_clang: false,
            has_met_unread_source: false,
        }
    }

    /// Begins to read its signatures. The driver's build takes longer, so they are mostly there
    /// before they are wanted.
    pub fn add(
        &mut self,
        (process, build): BuildKey,
        translation: Translation,
        compiler: Option<Box<Compiler>>,
    ) {
        let front_end = self.signatures.front_end();
        self.lacks_clang |= !front_end.is_some_and(FrontEnd::is_runnable);
        let source = self.sources.add(translation, compiler);
        (self.of_processes.entry(process).or_default()).insert(build, source.clone());
        (self.signatures).add(Box::new(move |front_end| _ = source.survey(front_end)));
    }

    pub fn source(&self, (process, build): BuildKey) -> Option<Arc<BuildSource>> {
        self.of_processes.get(&process)?.get(&build).cloned()
    }

    pub fn ask_signature(&self, build: BuildKey, kernel: String, request: Request) {
        let source = self.source(build);
        let is_unread = (source.as_ref()).is_some_and(|it| it.known_signatures().is_none());
        let reply: Task = Box::new(move |front_end| {
            let signature = source.and_then(|it| it.signature(front_end, &kernel).cloned());
            request.reply(&Reply::Signature(signature), None);
        });
        match is_unread {
            true => _ = self.signatures.add(reply),
            false => reply(None),
        }
    }

    pub fn ask_need(&self, build: BuildKey, request: Request) {
        let source = self.source(build);
        self.signatures.add(Box::new(move |front_end| {
            let find = || clwhy_kernel::need(front_end?, &source?.translation).ok()?;
            request.reply(&Reply::Need(find()), None);
        }));
    }

    pub fn defer(&mut self, key: Key, site: Site, mut check: DeferredCheck) {
        let builds = check.uses().into_iter().flat_map(|it| it.builds.clone());
        let sources = builds
            .filter_map(|id| Some((id, self.source((key.0, id))?)))
            .collect();
        let mut job = Job {
            key,
            site,
            check,
            sources,
        };
        let is_argument = job.is_argument();
        let is_read = |it: &(_, Arc<BuildSource>)| it.1.known_signatures().is_some();
        if is_argument && job.sources.iter().all(is_read) {
            job.look_up(None, None);
            self.deferred.add(key, is_argument);
            return self.deferred.finish(job);
        }
        let is_taken = if is_argument {
            let done = self.events.clone();
            self.signatures.add(Box::new(move |front_end| {
                job.look_up(front_end, None);
                _ = done.send(Event::LookedUp(job));
            }))
        } else {
            self.usages.add(job)
        };
        if is_taken {
            self.deferred.add(key, is_argument);
        }
    }

    /// Of the kernels of this name that the process has built, if they agree on it.
    pub fn parameter(&self, process: ProcessId, kernel: &str, index: usize) -> Option<Parameter> {
        let sources = self.of_processes.get(&process)?.values();
        let signatures = sources.filter_map(|it| it.known_signatures()).flatten();
        let named = signatures.filter(|it| it.name == kernel);
        let mut all = named.map(|it| it.parameters.get(index));
        let first = all.next()?;
        first.filter(|_| all.all(|it| it == first)).cloned()
    }

    pub fn ask_footprints(&mut self, build: BuildKey, request: Request) {
        self.footprints.ask(self.source(build).as_ref(), request);
    }

    pub fn forget(&mut self, process: ProcessId) {
        self.of_processes.remove(&process);
    }

    /// Why some source went unread, if any did.
    pub fn skipped_check(&self) -> Option<SkippedCheck> {
        match self.lacks_clang {
            true => Some(SkippedCheck::Source),
            false => self
                .has_met_unread_source
                .then_some(SkippedCheck::UnreadSource),
        }
    }
}
