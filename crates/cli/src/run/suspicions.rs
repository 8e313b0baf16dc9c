//! Settles suspicions against the kernels' source, in the background.

use super::Event;
use clwhy_api::signature::Translation;
use clwhy_channel::ProcessId;
use clwhy_kernel::FrontEnd;
use clwhy_model::{Fault, FindingId, Site};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

pub struct Suspicion {
    pub process: ProcessId,
    pub id: FindingId,
    pub site: Site,
    pub fault: Fault,
}

type Sources = FxHashMap<u64, Arc<Translation>>;

pub struct Suspicions {
    sources: FxHashMap<ProcessId, Sources>,
    jobs: Sender<(Suspicion, Sources)>,
    /// The process of each that is with the front end.
    open: Vec<ProcessId>,
}

impl Suspicions {
    /// Each comes back as an [`Event::Settled`], in the order in which they were added.
    pub fn start(events: Sender<Event>) -> Self {
        let (jobs, queue) = mpsc::channel::<(Suspicion, Sources)>();
        std::thread::spawn(move || {
            let front_end = std::cell::LazyCell::new(FrontEnd::find);
            for (mut suspicion, sources) in queue {
                for it in suspicion.fault.uses() {
                    let builds = it.builds.iter().filter_map(|id| sources.get(id));
                    let signature = builds
                        .filter_map(|source| front_end.as_ref()?.signatures(source).ok())
                        .flatten()
                        .find(|signature| signature.name == it.kernel());
                    signature.inspect(|signature| it.learn(signature, None));
                }
                let _ = events.send(Event::Settled(suspicion));
            }
        });
        Self {
            sources: FxHashMap::default(),
            jobs,
            open: Vec::new(),
        }
    }

    pub fn note_build(&mut self, process: ProcessId, id: u64, source: Arc<Translation>) {
        self.sources.entry(process).or_default().insert(id, source);
    }

    pub fn add(&mut self, mut suspicion: Suspicion) {
        let process = suspicion.process;
        let known = self.sources.entry(process).or_default();
        let uses = suspicion.fault.uses();
        let builds = uses.iter().flat_map(|it| &it.builds);
        let sources = builds
            .filter_map(|id| Some((*id, known.get(id)?.clone())))
            .collect();
        if self.jobs.send((suspicion, sources)).is_ok() {
            self.open.push(process);
        }
    }

    pub fn close(&mut self, process: ProcessId) {
        if let Some(position) = self.open.iter().position(|it| *it == process) {
            self.open.swap_remove(position);
        }
    }

    pub fn concern(&self, process: ProcessId) -> bool {
        self.open.contains(&process)
    }

    pub fn are_settled(&self) -> bool {
        self.open.is_empty()
    }

    pub fn forget(&mut self, process: ProcessId) {
        self.sources.remove(&process);
    }
}
