//! The source of the program's builds, and the threads that run the front end on it.

use super::default_language::DefaultLanguage;
use clwhy_channel::Compiler;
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
    default_language: Option<Arc<DefaultLanguage>>,
    survey: OnceLock<Option<Survey>>,
    footprints: OnceLock<Result<Vec<Footprint>, Unread>>,
}

impl BuildSource {
    /// The first to ask runs clang, and others wait for that.
    pub fn survey(&self, front_end: Option<&FrontEnd>) -> Option<&Survey> {
        let read = || {
            let front_end = front_end?;
            let first = clwhy_kernel::survey(front_end, &self.translation).ok()?;
            let settled = first
                .wants_default_language
                .then(|| self.settled(front_end));
            let second = settled
                .flatten()
                .map(|it| clwhy_kernel::survey(front_end, &it));
            Some(second.and_then(Result::ok).unwrap_or(first))
        };
        self.survey.get_or_init(read).as_ref()
    }

    /// The translation, with the default language of its driver.
    fn settled(&self, front_end: &FrontEnd) -> Option<Translation> {
        let mut translation = self.translation.clone();
        let language = self.default_language.as_ref()?.learn(front_end)?;
        translation.target.default_language = Some(language);
        Some(translation)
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
        let measure = |front_end| {
            let settled = self.settled(front_end);
            clwhy_kernel::footprints(front_end, settled.as_ref().unwrap_or(&self.translation))
        };
        let read = || match front_end.map(measure) {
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
    default_languages: FxHashMap<u64, Arc<DefaultLanguage>>,
}

impl Sources {
    pub fn add(
        &mut self,
        translation: Translation,
        compiler: Option<Box<Compiler>>,
    ) -> Arc<BuildSource> {
        let unasked =
            compiler.map(|it| DefaultLanguage::of(*it, translation.outside_options.clone()));
        let compiler = self
            .hasher
            .hash_one(unasked.as_ref().map(DefaultLanguage::key));
        let default_language = unasked.map(|it| {
            let known = self.default_languages.entry(compiler);
            known.or_insert_with(|| Arc::new(it)).clone()
        });
        let hash = self.hasher.hash_one((&translation, compiler));
        let known = self.known.entry(hash).or_default();
        if let Some(source) = known.upgrade().filter(|_| !translation.may_read_files()) {
            return source;
        }
        let source = Arc::new(BuildSource {
            translation,
            default_language,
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
