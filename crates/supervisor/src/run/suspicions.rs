//! Settles suspicions against the kernels' source, in the background.

use super::Event;
use super::sources::{Source, Worker};
use clwhy_channel::ProcessId;
use clwhy_kernel::{Code, FrontEnd};
use clwhy_model::{ArgumentUse, Fault, FindingId, Site};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::mpsc::Sender;

pub struct Suspicion {
    pub process: ProcessId,
    pub id: FindingId,
    pub site: Site,
    pub fault: Fault,
}

type Sources = FxHashMap<u64, Arc<Source>>;

pub struct Suspicions {
    sources: FxHashMap<ProcessId, Sources>,
    jobs: Worker<(Suspicion, Sources)>,
    /// The process of each that is with the front end.
    open: Vec<ProcessId>,
}

/// The programs that were asked about last, the latest at the end.
#[derive(Default)]
struct Compiled(Vec<(Arc<Source>, Option<Code>)>);

impl Compiled {
    const MOST: usize = 16;

    fn look_up(
        &mut self,
        front_end: &FrontEnd,
        sources: &Sources,
        it: &mut ArgumentUse,
    ) -> Option<()> {
        let mut builds = it.builds.iter().filter_map(|id| sources.get(id));
        let (source, survey, signature) = builds.find_map(|source| {
            let survey = source.survey(Some(front_end))?;
            let signature = survey
                .signatures
                .iter()
                .find(|signature| signature.name == it.kernel())?;
            Some((source, survey, signature))
        })?;
        let known = self
            .0
            .iter()
            .position(|(known, _)| Arc::ptr_eq(known, source));
        let mut code = match known {
            Some(position) => self.0.remove(position).1,
            None => clwhy_kernel::code(front_end, &source.translation, survey).ok(),
        };
        let usage = code
            .as_mut()
            .and_then(|code| code.usage(it.kernel(), it.index(), it.launch.as_ref()));
        it.learn(signature, usage);
        self.0.drain(..self.0.len().saturating_sub(Self::MOST - 1));
        self.0.push((source.clone(), code));
        Some(())
    }
}

impl Suspicions {
    /// Each comes back as an [`Event::Settled`], in the order in which they were added.
    pub fn start(events: Sender<Event>) -> Self {
        let jobs = Worker::start(move |front_end, jobs| {
            let mut compiled = Compiled::default();
            for job in jobs {
                let (mut suspicion, sources): (Suspicion, Sources) = job;
                for it in suspicion.fault.uses() {
                    front_end.and_then(|front_end| compiled.look_up(front_end, &sources, it));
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

    pub fn note_build(&mut self, process: ProcessId, id: u64, source: Arc<Source>) {
        self.sources.entry(process).or_default().insert(id, source);
    }

    pub fn source(&self, process: ProcessId, build: u64) -> Option<&Arc<Source>> {
        self.sources.get(&process)?.get(&build)
    }

    pub fn add(&mut self, mut suspicion: Suspicion) {
        let process = suspicion.process;
        let known = self.sources.entry(process).or_default();
        let uses = suspicion.fault.uses();
        let builds = uses.iter().flat_map(|it| &it.builds);
        let sources = builds
            .filter_map(|id| Some((*id, known.get(id)?.clone())))
            .collect();
        if self.jobs.add((suspicion, sources)) {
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
