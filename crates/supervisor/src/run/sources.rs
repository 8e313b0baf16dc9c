//! The source of the program's builds, and the threads that run the front end on it.

use clwhy_kernel::{Code, Error, FrontEnd, Survey};
use clwhy_launch::footprint::{Footprint, Unread};
use clwhy_launch::program::Translation;
use clwhy_launch::signature::Signature;
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::JoinHandle;

pub struct BuildSource {
    pub translation: Translation,
    survey: OnceLock<Option<Survey>>,
    footprints: OnceLock<Result<Vec<Footprint>, Unread>>,
}

impl BuildSource {
    /// The first to ask runs clang, and others wait for that.
    pub fn survey(&self, front_end: Option<&FrontEnd>) -> Option<&Survey> {
        let read = || clwhy_kernel::survey(front_end?, &self.translation).ok();
        self.survey.get_or_init(read).as_ref()
    }

    pub fn signature(&self, front_end: Option<&FrontEnd>, kernel: &str) -> Option<&Signature> {
        let mut all = self.survey(front_end)?.signatures.iter();
        all.find(|it| it.name == kernel)
    }

    /// None until clang is done, and empty if it could not read the source.
    pub fn known_signatures(&self) -> Option<&[Signature]> {
        let survey = self.survey.get()?.as_ref();
        Some(survey.map_or(&[], |it| &it.signatures))
    }

    pub fn code(&self, front_end: &FrontEnd) -> Option<Code> {
        let survey = self.survey(Some(front_end))?;
        clwhy_kernel::code(front_end, &self.translation, survey).ok()
    }

    pub fn footprints(&self, front_end: Option<&FrontEnd>) -> Result<Vec<Footprint>, Unread> {
        let read = || match front_end.map(|it| clwhy_kernel::footprints(it, &self.translation)) {
            None | Some(Err(Error::Run { .. })) => Err(Unread::NoClang),
            Some(read) => read.map_err(|_| Unread::Unreadable),
        };
        self.footprints.get_or_init(read).clone()
    }
}

/// Test suites build the same source again and again.
#[derive(Default)]
pub struct Sources {
    hasher: RandomState,
    known: FxHashMap<u64, Weak<BuildSource>>,
}

impl Sources {
    pub fn add(&mut self, translation: Translation) -> Arc<BuildSource> {
        let hash = self.hasher.hash_one(&translation);
        let known = self.known.entry(hash).or_default();
        if let Some(source) = known.upgrade().filter(|_| !translation.may_read_files()) {
            return source;
        }
        let source = Arc::new(BuildSource {
            translation,
            survey: OnceLock::new(),
            footprints: OnceLock::new(),
        });
        *known = Arc::downgrade(&source);
        source
    }
}

/// A thread that works through jobs with the front end. Dropping it ends a run of clang and waits
/// for the thread, so that no process and no temporary folder is left behind.
pub struct Worker<Job> {
    front_end: Option<FrontEnd>,
    running: Option<(Sender<Job>, JoinHandle<()>)>,
}

impl<Job: Send + 'static> Worker<Job> {
    pub fn start(
        work: impl FnOnce(Option<&FrontEnd>, &mut dyn Iterator<Item = Job>) + Send + 'static,
    ) -> Self {
        let front_end = crate::front_end::cached();
        let (jobs, queue) = mpsc::channel();
        let shared = front_end.clone();
        let thread = std::thread::spawn(move || {
            let is_wanted = |_: &Job| !shared.as_ref().is_some_and(FrontEnd::is_stopped);
            let mut wanted = queue.into_iter().take_while(is_wanted);
            work(shared.as_ref(), &mut wanted);
        });
        Self {
            front_end,
            running: Some((jobs, thread)),
        }
    }

    pub fn front_end(&self) -> Option<&FrontEnd> {
        self.front_end.as_ref()
    }

    /// Whether the job was taken.
    pub fn add(&self, job: Job) -> bool {
        self.running
            .as_ref()
            .is_some_and(|(jobs, _)| jobs.send(job).is_ok())
    }
}

impl<Job> Drop for Worker<Job> {
    fn drop(&mut self) {
        self.front_end.iter().for_each(FrontEnd::stop);
        if let Some((jobs, thread)) = self.running.take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}
