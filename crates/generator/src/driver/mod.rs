//! Runs seeds in batches: the correct kernels bare and in both modes, then the faulty ones.

mod host;
mod judge;
mod keep;
mod report;
mod spirv;
mod tally;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use tempfile::TempDir;

use crate::case::{Case, Features, Kernel};
use crate::grammar::generate;
use host::{Host, Mode, Run};
use judge::Verdict;
pub use spirv::compile_to_spirv;
pub use tally::{Incident, Outcome, Tally};

/// Seeds that share their processes, since a driver is slow to start.
const BATCH: usize = 6;

#[derive(Default)]
pub struct Options {
    /// How many batches run at once. 0 is taken as 1.
    pub jobs: usize,
    /// Where to save the kernel of each incident.
    pub keep: Option<PathBuf>,
    /// No batch starts after this long.
    pub time_limit: Option<Duration>,
    /// If this is given, the kernels are compiled to SPIR-V with these options of clang's.
    pub spirv: Option<String>,
    /// For `OCL_ICD_VENDORS`, in place of the environment's.
    pub vendors: Option<PathBuf>,
}

/// Tests the executable `clwhy` with each seed, on the first device that OpenCL lists.
///
/// An error means that the test could not be run. [`Tally::passed`] says how it went.
pub fn check(clwhy: &Path, seeds: Range<u64>) -> Result<Tally> {
    check_with(clwhy, seeds, &Options::default(), |_| {})
}

/// Like [`check`], and tells of each incident as it happens.
pub fn check_with(
    clwhy: &Path,
    seeds: Range<u64>,
    options: &Options,
    announce: impl Fn(&Incident) + Sync,
) -> Result<Tally> {
    let host = Host::build(clwhy.into(), options)?;
    let campaign = Campaign {
        options,
        announce: &announce,
        features: host.features()?,
        host,
        start: Instant::now(),
        seeds: Mutex::new(seeds),
        tally: Mutex::default(),
    };
    thread::scope(|scope| {
        let start = |_| scope.spawn(|| campaign.work());
        let mut jobs = Vec::from_iter((0..options.jobs.max(1)).map(start)).into_iter();
        jobs.try_for_each(|job| job.join().expect("no job panics"))
    })?;
    Ok(campaign.tally.into_inner().expect("no job panics"))
}

/// The features of the first device that OpenCL lists.
pub fn device_features() -> Result<Features> {
    Host::build(PathBuf::new(), &Options::default())?.features()
}

struct Campaign<'a> {
    options: &'a Options,
    announce: &'a (dyn Fn(&Incident) + Sync),
    features: Features,
    host: Host,
    start: Instant,
    seeds: Mutex<Range<u64>>,
    tally: Mutex<Tally>,
}

impl Campaign<'_> {
    fn work(&self) -> Result<()> {
        let time_limit = self.options.time_limit.unwrap_or(Duration::MAX);
        while self.start.elapsed() < time_limit {
            let mut left = self.seeds.lock().expect("no job panics");
            let seeds: Vec<_> = left.by_ref().take(BATCH).collect();
            drop(left);
            if seeds.is_empty() {
                break;
            }
            let cases = Vec::from_iter(seeds.iter().map(|&seed| generate(seed, &self.features)));
            self.run_batch(&cases)?;
            self.tally.lock().expect("no job panics").seeds += cases.len();
        }
        Ok(())
    }

    fn run_batch(&self, cases: &[Case]) -> Result<()> {
        let scratch = TempDir::with_prefix("clwhy-generator-")?;
        let run_all = |mode, kernels: Vec<&Kernel>| self.host.run(mode, &kernels, scratch.path());

        let bare = run_all(Mode::Bare, cases.iter().map(|case| &case.correct).collect())?;
        let mut usable = Vec::new();
        for (case, run) in cases.iter().zip(&bare) {
            match judge::hashes(run) {
                Ok(hashes) => usable.push((case, hashes)),
                Err(reason) => {
                    let verdict = (Outcome::DriverFailed, reason);
                    self.record(&case.correct, Mode::Bare, run, verdict)?;
                }
            }
        }
        for mode in [Mode::Checked, Mode::Deep, Mode::Values] {
            let runs = run_all(mode, usable.iter().map(|(case, _)| &case.correct).collect())?;
            for ((case, bare), run) in usable.iter().zip(&runs) {
                self.record(&case.correct, mode, run, judge::correct_kernel(run, bare))?;
            }
            // Faulty kernels get a process of their own, as a missed fault may corrupt it.
            let cases = usable.iter().map(|(case, _)| *case);
            let cases: Vec<_> = cases.filter(|case| mode_for_fault(case) == mode).collect();
            let runs = run_all(mode, cases.iter().map(|case| &case.faulty).collect())?;
            for (case, run) in cases.iter().zip(&runs) {
                self.record(&case.faulty, mode, run, judge::faulty_kernel(run, case))?;
            }
        }
        Ok(())
    }

    fn record(&self, kernel: &Kernel, mode: Mode, run: &Run, verdict: Verdict) -> Result<()> {
        let (outcome, detail) = verdict;
        let mut tally = self.tally.lock().expect("no job panics");
        *tally.counts.entry(outcome).or_default() += 1;
        if matches!(outcome, Outcome::Equal | Outcome::Found(_)) {
            return Ok(());
        }
        let incident = Incident {
            kernel: kernel.name.clone(),
            mode: mode.name(),
            outcome,
            detail,
        };
        (self.announce)(&incident);
        if let Some(folder) = &self.options.keep {
            keep::save(folder, &incident, &kernel.source, mode, run)?;
        }
        tally.incidents.push(incident);
        Ok(())
    }
}

/// Each fault runs once. Races need `--deep`, and a share of the others gets it or `--check-values`.
fn mode_for_fault(case: &Case) -> Mode {
    if case.fault.is_race() || case.seed.is_multiple_of(5) {
        Mode::Deep
    } else if case.seed % 5 == 1 {
        Mode::Values
    } else {
        Mode::Checked
    }
}
