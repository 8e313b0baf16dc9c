//! The deferred checks that wait for clang, or for the driver's answer to their call.

use super::sources::BuildSource;
use crate::triage::Key;
use clwhy_channel::{Answer, ProcessId};
use clwhy_kernel::{Code, FrontEnd};
use clwhy_launch::usage::Usage;
use clwhy_model::{ArgumentUse, DeferredCheck, Site};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A check, with the source of the builds that it names.
pub struct Job {
    pub key: Key,
    pub site: Site,
    pub check: DeferredCheck,
    pub sources: Vec<(u64, Arc<BuildSource>)>,
}

/// The programs whose code was asked about last, the latest at the end.
#[derive(Default)]
pub struct Compiled(Vec<(Arc<BuildSource>, Option<Code>)>);

impl Job {
    pub fn is_argument(&self) -> bool {
        matches!(self.check, DeferredCheck::Argument(_))
    }

    /// Fills in what the source shows. Only `compiled` code shows what a kernel does.
    pub fn look_up(&mut self, front_end: Option<&FrontEnd>, mut compiled: Option<&mut Compiled>) {
        for it in self.check.uses() {
            let mut sources = self.sources.iter().filter(|(id, _)| it.builds.contains(id));
            let found = sources
                .find_map(|(_, source)| Some((source, source.signature(front_end, it.kernel())?)));
            if let Some((source, signature)) = found {
                let usage = compiled.as_mut().zip(front_end);
                let usage =
                    usage.and_then(|(compiled, front_end)| compiled.usage(front_end, source, it));
                it.learn(signature, usage);
            }
        }
    }

    /// Whether it is about a kernel whose source clang could not read.
    pub fn is_unread(&mut self) -> bool {
        let sources = self.sources.iter().map(|(_, it)| it.known_signatures());
        let mut signatures = sources.map(Option::unwrap_or_default);
        let all = signatures.clone().flatten();
        let is_known = |it: &mut ArgumentUse| all.clone().any(|known| known.name == it.kernel());
        signatures.any(<[_]>::is_empty) && !self.check.uses().into_iter().all(is_known)
    }
}

impl Compiled {
    const MOST: usize = 16;

    fn usage(
        &mut self,
        front_end: &FrontEnd,
        source: &Arc<BuildSource>,
        it: &ArgumentUse,
    ) -> Option<Usage> {
        let known = (self.0.iter()).position(|(known, _)| Arc::ptr_eq(known, source));
        let mut code = match known {
            Some(position) => self.0.remove(position).1,
            None => source.code(front_end),
        };
        let usage = |code: &mut Code| code.usage(it.kernel(), it.index(), it.launch.as_ref());
        let usage = code.as_mut().and_then(usage);
        self.0.drain(..self.0.len().saturating_sub(Self::MOST - 1));
        self.0.push((source.clone(), code));
        usage
    }
}

#[derive(Default)]
pub struct DeferredChecks {
    /// Each with its answer and its finished job, until it has both.
    open: FxHashMap<Key, (Option<Answer>, Option<Job>)>,
    ready: Vec<(Job, Option<Answer>)>,
}

impl DeferredChecks {
    /// Only an argument's check has yet to hear what the driver answered.
    pub fn add(&mut self, key: Key, is_argument: bool) {
        let answer = (!is_argument).then(|| Answer::accepted(key.1));
        self.open.insert(key, (answer, None));
    }

    pub fn answer(&mut self, process: ProcessId, answer: Answer) {
        let key = (process, answer.id);
        // The probe explains a refusal itself.
        if let Some((_, job)) = self.open.remove(&key).filter(|_| !answer.refused) {
            self.update(key, Some(answer), job);
        }
    }

    pub fn finish(&mut self, job: Job) {
        if let Some((answer, _)) = self.open.remove(&job.key) {
            self.update(job.key, answer, Some(job));
        }
    }

    fn update(&mut self, key: Key, answer: Option<Answer>, job: Option<Job>) {
        match job {
            Some(job) if answer.is_some() => self.ready.push((job, answer)),
            job => _ = self.open.insert(key, (answer, job)),
        }
    }

    /// A check whose call has not returned is left, unless it never will.
    pub fn take_ready(&mut self, program_has_ended: bool) -> Vec<(Job, Option<Answer>)> {
        if program_has_ended {
            let finished = self.open.extract_if(|_, (_, job)| job.is_some());
            (self.ready).extend(finished.filter_map(|(_, (answer, job))| Some((job?, answer))));
            self.ready.sort_by_key(|(job, _)| job.key.1.0);
        }
        std::mem::take(&mut self.ready)
    }

    pub fn concern(&self, process: ProcessId) -> bool {
        let ready = self.ready.iter().map(|(job, _)| &job.key);
        self.open.keys().chain(ready).any(|key| key.0 == process)
    }

    pub fn are_settled(&self) -> bool {
        self.open.is_empty()
    }
}
