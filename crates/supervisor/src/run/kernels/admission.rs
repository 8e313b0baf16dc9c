//! Decides which instrumented kernels may be built, and remembers those that have crashed or hung.

use super::store::Store;
use super::test_build;
use crate::selection::Kernels;
use clwhy_channel::kernels::{Candidate, InstrumentedMessage, KernelChecks, TestBuild};
use clwhy_channel::underway::Awaited;
use clwhy_channel::{Reply, Request, SharedState};
use clwhy_model::Site;
use clwhy_model::rules::kernels::unchecked_kernel::{Mishap, Reason, UncheckedKernel};
use clwhy_model::rules::process::suspect_kernel::SuspectKernel;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

const VERSION: u32 = 1;
const MOST_BYTES: u64 = 16 << 20;
/// After so long an instrumented kernel is noted as a suspect, in case clwhy is killed along with
/// the program.
const LONG: Duration = Duration::from_secs(10);
/// A signal that stops the program sooner than this did not stop it for hanging.
const SHORTEST_HANG: Duration = Duration::from_secs(2);

pub struct Admission {
    pub chosen: Kernels,
    build_time_limit: Duration,
    /// It holds a [`Mishap`] for each suspect, and a mark for each test build that went well.
    store: Arc<LazyLock<Store>>,
}

/// The instrumented kernels of one process.
#[derive(Default)]
pub struct AwaitedKernels {
    known: FxHashMap<u16, Candidate>,
    awaited: Vec<AwaitedKernel>,
}

struct AwaitedKernel {
    awaited: Awaited,
    since: Instant,
    is_noted: bool,
}

fn entry(candidate: &Candidate) -> String {
    format!("{VERSION}-{:016x}.json", candidate.key)
}

impl Admission {
    pub fn new(checks: Option<&KernelChecks>, chosen: Kernels) -> Self {
        Self {
            chosen,
            build_time_limit: checks.map(|it| it.build_time_limit).unwrap_or_default(),
            store: Arc::new(LazyLock::new(|| Store::open("suspects", MOST_BYTES))),
        }
    }

    /// Gives a fault that the probe does not report itself.
    pub fn receive(
        &self,
        kernels: &mut AwaitedKernels,
        message: InstrumentedMessage,
        request: Request,
    ) -> Option<(Site, UncheckedKernel)> {
        match message {
            InstrumentedMessage::IsChosen(kernel) => {
                let answer = match self.chosen.include(&kernel) {
                    true => Ok(()),
                    false => Err(Reason::NotChosen),
                };
                request.reply(&Reply::Allowed(answer), None);
            }
            InstrumentedMessage::MayBuild(candidate, test) => {
                kernels.known.insert(candidate.number, candidate.clone());
                self.admit(candidate, test, request);
            }
            InstrumentedMessage::Failed(number, mishap) => {
                let candidate = kernels.known.get(&number)?;
                self.store.put(&entry(candidate), &mishap);
                let fault = UncheckedKernel::new(&candidate.kernel, Reason::Mishap(mishap), 0);
                return (mishap == Mishap::Failed).then_some((candidate.site, fault));
            }
        }
        None
    }

    fn admit(&self, candidate: Candidate, test: Option<Box<TestBuild>>, request: Request) {
        let (store, limit) = (self.store.clone(), self.build_time_limit);
        let deserves_another_try = |it: &Mishap| {
            self.chosen.names(&candidate.kernel)
                || matches!(it, Mishap::SlowBuild(seconds) if *seconds < limit.as_secs())
        };
        match store.get(&entry(&candidate)) {
            Some(mishap) if deserves_another_try(&mishap) => store.remove(&entry(&candidate)),
            Some(mishap) => {
                return request.reply(&Reply::Allowed(Err(Reason::EarlierMishap(mishap))), None);
            }
            None => {}
        }
        let mark = |it: &TestBuild| {
            let hash = FxBuildHasher.hash_one((candidate.key, &it.source));
            format!("{VERSION}-{hash:016x}-built.json")
        };
        let test = test.map(|it| (mark(&it), it));
        let Some((mark, test)) = test.filter(|(mark, _)| store.get::<()>(mark).is_none()) else {
            return request.reply(&Reply::Allowed(Ok(())), None);
        };
        // Nothing waits for this thread, and its child process ends with it.
        std::thread::spawn(move || {
            let outcome = test_build::try_out(*test, limit);
            match outcome {
                Ok(()) => store.put(&mark, &()),
                Err(mishap) => store.put(&entry(&candidate), &mishap),
            };
            request.reply(&Reply::Allowed(outcome.map_err(Reason::Mishap)), None);
        });
    }

    fn suspect(&self, candidate: &Candidate, mishap: Mishap) -> SuspectKernel {
        SuspectKernel {
            kernel: candidate.kernel.clone(),
            is_remembered: self.store.put(&entry(candidate), &mishap),
            mishap,
        }
    }

    /// Gives the instrumented kernels that have now been running for long. One that ends after all
    /// is cleared.
    pub fn watch(
        &self,
        kernels: &mut AwaitedKernels,
        shared: &SharedState,
    ) -> Vec<(Site, SuspectKernel)> {
        let AwaitedKernels { known, awaited } = kernels;
        let now: Vec<_> = shared.instrumented.read().collect();
        for ended in awaited.extract_if(.., |it| !now.contains(&it.awaited)) {
            let candidate = known.get(&ended.awaited.number).filter(|_| ended.is_noted);
            candidate.inspect(|it| self.store.remove(&entry(it)));
        }
        for new in now {
            if awaited.iter().all(|it| it.awaited != new) {
                awaited.push(AwaitedKernel {
                    awaited: new,
                    since: Instant::now(),
                    is_noted: false,
                });
            }
        }
        // A build has its own limit.
        let is_due = |it: &&mut AwaitedKernel| {
            !it.is_noted && !it.awaited.is_building && it.since.elapsed() >= LONG
        };
        let note = |it: &mut AwaitedKernel| {
            it.is_noted = true;
            let candidate = known.get(&it.awaited.number)?;
            let suspect = self.suspect(candidate, Mishap::Hung(LONG.as_secs()));
            Some((candidate.site, suspect))
        };
        awaited.iter_mut().filter(is_due).filter_map(note).collect()
    }

    /// The instrumented kernel that a process was waiting for when it crashed, or else had long
    /// been when it was stopped.
    pub fn blame(&self, kernels: &AwaitedKernels, has_crashed: bool) -> Option<SuspectKernel> {
        kernels.awaited.iter().find_map(|it| {
            let (candidate, waited) = (kernels.known.get(&it.awaited.number)?, it.since.elapsed());
            let mishap = match (has_crashed, it.awaited.is_building) {
                (true, true) => Mishap::CrashedInBuild,
                (true, false) => Mishap::Crashed,
                (false, _) if waited < SHORTEST_HANG => return None,
                (false, true) => Mishap::SlowBuild(waited.as_secs()),
                (false, false) => Mishap::Hung(waited.as_secs()),
            };
            Some(self.suspect(candidate, mishap))
        })
    }
}
