//! What waits for a build's signatures: the probes' questions, and their doubts about arguments.

use super::BuildKey;
use clwhy_channel::{Answer, ProcessId, Reply, Request};
use clwhy_launch::signature::{Parameter, Signature};
use clwhy_model::{Doubt, Fault, FaultClass, FindingId, Site};
use rustc_hash::FxHashMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Doubts {
    /// None while the front end is at work.
    builds: FxHashMap<BuildKey, Option<Arc<[Signature]>>>,
    questions: Vec<(BuildKey, String, Request)>,
    open: Vec<Open>,
    /// A kernel was in use whose source the front end could not read.
    pub has_met_unread_source: bool,
}

struct Open {
    build: BuildKey,
    id: FindingId,
    site: Site,
    doubt: Doubt,
    answer: Option<Answer>,
}

/// A doubt that has turned out to be a fault.
pub struct Confirmed {
    pub process: ProcessId,
    pub id: FindingId,
    pub site: Site,
    pub fault: Fault,
    pub class: FaultClass,
    pub answer: Option<Answer>,
}

impl Doubts {
    pub fn expect(&mut self, build: BuildKey) {
        self.builds.insert(build, None);
    }

    pub fn learn(&mut self, build: BuildKey, signatures: Arc<[Signature]>) {
        self.builds
            .entry(build)
            .and_modify(|known| *known = Some(signatures));
    }

    pub fn ask(&mut self, build: BuildKey, kernel: String, request: Request) {
        self.questions.push((build, kernel, request));
    }

    pub fn add(&mut self, build: BuildKey, id: FindingId, site: Site, doubt: Doubt) {
        self.open.push(Open {
            build,
            id,
            site,
            doubt,
            answer: None,
        });
    }

    pub fn answer(&mut self, process: ProcessId, answer: Answer) {
        let position = self
            .open
            .iter()
            .rposition(|it| (it.build.0, it.id) == (process, answer.id));
        match position {
            // The probe explains a refusal itself.
            Some(position) if answer.refused => _ = self.open.remove(position),
            Some(position) => self.open[position].answer = Some(answer),
            None => {}
        }
    }

    pub fn concern(&self, process: ProcessId) -> bool {
        self.open.iter().any(|it| it.build.0 == process)
    }

    /// Of the kernels of this name that the process has built, if they agree on it.
    pub fn parameter(&self, process: ProcessId, kernel: &str, index: usize) -> Option<Parameter> {
        let builds = self.builds.iter().filter(|(build, _)| build.0 == process);
        let signatures = builds.filter_map(|(_, it)| it.as_deref()).flatten();
        let mut all = signatures
            .filter(|it| it.name == kernel)
            .map(|it| it.parameters.get(index));
        let first = all.next()?;
        first.filter(|_| all.all(|it| it == first)).cloned()
    }

    pub fn are_settled(&self) -> bool {
        self.open.is_empty()
    }

    pub fn forget(&mut self, process: ProcessId) {
        self.builds.retain(|build, _| build.0 != process);
    }

    /// Replies to the questions and settles the doubts whose signatures have come. A doubt whose
    /// call has not returned is left, unless it never will.
    pub fn settle(&mut self, program_has_ended: bool) -> Vec<Confirmed> {
        let builds = &self.builds;
        let is_read = |build: &BuildKey| !matches!(builds.get(build), Some(None));
        let signature = |build: &BuildKey, kernel: &str| {
            builds
                .get(build)?
                .as_ref()?
                .iter()
                .find(|it| it.name == kernel)
        };
        for (build, kernel, request) in self.questions.extract_if(.., |(build, ..)| is_read(build))
        {
            request.reply(&Reply::Signature(signature(&build, &kernel).cloned()), None);
        }
        let ready = self.open.extract_if(.., |it| {
            (program_has_ended || it.answer.is_some()) && is_read(&it.build)
        });
        let confirm = |Open {
                           build,
                           id,
                           site,
                           doubt,
                           answer,
                       }| {
            let kernels = builds.get(&build).and_then(Option::as_deref);
            self.has_met_unread_source |= kernels.is_some_and(<[_]>::is_empty);
            let (fault, class) = doubt.settle(signature(&build, &doubt.kernel)?)?;
            Some(Confirmed {
                process: build.0,
                id,
                site,
                fault,
                class,
                answer,
            })
        };
        ready.filter_map(confirm).collect()
    }
}
