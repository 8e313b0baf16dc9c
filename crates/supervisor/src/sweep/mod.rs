//! Reruns a program with each call site failing in turn, and judges how it copes.

mod baseline;
mod findings;
mod rerun;
mod verdict;

pub use rerun::{Interrupted, NotStarted, SweptProgram};

use crate::policy::is_about_the_check;
use crate::run::{CallSite, End};
use crate::triage::finding_of_run;
use anyhow::bail;
use baseline::Baseline;
use clwhy_api::Effect;
use clwhy_channel::Injection;
use clwhy_model::lock;
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use clwhy_model::rules::sweep::Failing;
use clwhy_report::{Finding, Outcome, Report, Severity, SweptSite, plain};
use findings::Tried;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;
use verdict::Verdict;

/// A rerun may take so many times as long as the slower run without failures, and this much more.
const PATIENCE: (u32, Duration) = (4, Duration::from_secs(3));
const LINES_OF_A_FAILED_BASELINE: usize = 10;

pub struct SweepOptions {
    pub jobs: usize,
    pub time_limit: Option<Duration>,
    pub references: bool,
}

struct Sweep<'a> {
    program: &'a SweptProgram,
    options: &'a SweepOptions,
    baseline: Baseline,
    usual: Duration,
}

type Judged = (Outcome, Vec<Finding>);

/// It fails with [`Interrupted`] only if it did not know the sites by then.
pub fn sweep(program: &SweptProgram, options: &SweepOptions) -> anyhow::Result<Report> {
    let progress = ProgressBar::new_spinner().with_message("running the program without failures");
    progress.enable_steady_tick(Duration::from_millis(200));
    let report = Sweep::prepare(program, options).and_then(|it| it.run(&progress));
    progress.finish_and_clear();
    report
}

impl<'a> Sweep<'a> {
    fn prepare(program: &'a SweptProgram, options: &'a SweepOptions) -> anyhow::Result<Self> {
        let clean_run = || {
            let limit = options.time_limit.unwrap_or(Duration::MAX);
            let mut rerun = program.attempt(&Injection::default(), limit)?;
            let trouble = match rerun.record.take() {
                _ if rerun.timed_out => "takes longer than --time-limit".into(),
                Some(record) => match record.end {
                    End::Exit(0) => return Ok((record, rerun)),
                    End::Exit(status) => format!("exits with status {status}"),
                    End::Crash(_) => "crashes".into(),
                },
                None => "cannot be followed".into(),
            };
            let lines = rerun.stderr.lines().tail(LINES_OF_A_FAILED_BASELINE);
            let said = String::from_iter(lines.map(|it| format!("\n  {}", plain(it))));
            bail!(
                "the program {trouble} although nothing was made to fail; try it with `clwhy run` first{said}"
            )
        };
        let ((first, one), (second, other)) = (clean_run()?, clean_run()?);
        Ok(Self {
            program,
            options,
            baseline: Baseline::new([first, second], [&one, &other]),
            usual: one.took.max(other.took),
        })
    }

    fn run(&self, progress: &ProgressBar) -> anyhow::Result<Report> {
        let is_wanted = |it: &&CallSite| {
            self.options.references
                || !matches!(it.call.spec().effect, Effect::Retains | Effect::Releases)
        };
        let sites = Vec::from_iter(self.baseline.record.sites.iter().filter(is_wanted));
        progress.set_length(sites.len() as u64);
        progress.set_style(ProgressStyle::with_template(
            "{wide_bar} {pos}/{len} call sites, {eta} left",
        )?);

        let waiting = Mutex::new(sites.iter().enumerate());
        let done = Mutex::new(BTreeMap::new());
        let work = || {
            while let Some((index, site)) = { lock(&waiting).next() } {
                let result = match self.try_site(site) {
                    Err(error) if error.is::<Interrupted>() => Ok((Outcome::NotTried, Vec::new())),
                    result => result,
                };
                lock(&done).insert(index, result);
                progress.inc(1);
            }
        };
        std::thread::scope(|scope| {
            (0..self.options.jobs.min(sites.len())).for_each(|_| _ = scope.spawn(work))
        });
        let done = std::mem::take(&mut *lock(&done));
        Ok(self.report(&sites, done.into_values().try_collect()?))
    }

    fn try_site(&self, site: &CallSite) -> anyhow::Result<Judged> {
        let mut tried = self.try_once(site, false)?;
        // Persistent failures make another run only of a program that calls the function again.
        let is_called_again = (tried.rerun.record.as_ref())
            .is_some_and(|it| it.passed_later().any(|it| it.call == site.call));
        if matches!(tried.verdict, Verdict::Handled) && is_called_again {
            let again = self.try_once(site, true)?;
            if !matches!(again.verdict, Verdict::NotReached) {
                tried = again;
            }
        }
        let outcome = tried.verdict.outcome();
        Ok((outcome, findings::of(self.program, self.usual, tried)))
    }

    fn try_once<'s>(&self, site: &'s CallSite, persistent: bool) -> anyhow::Result<Tried<'s>> {
        let (call, mut failure) = (site.call, findings::injection(site, persistent));
        let failing = Failing { call, persistent };
        let limit = (self.options.time_limit).unwrap_or(self.usual * PATIENCE.0 + PATIENCE.1);
        let mut rerun = self.program.attempt(&failure, limit)?;
        // A busy machine must not pass for a hang.
        if self.options.time_limit.is_none() && rerun.timed_out {
            rerun = self.program.attempt(&failure, limit * 3)?;
        }
        let mut verdict = verdict::judge(&self.baseline, failing, &rerun);
        if verdict::may_have_substituted(&self.baseline, site.call, &verdict, &rerun) {
            failure.scribbles = true;
            let scribbled = self.program.attempt(&failure, limit * 3)?;
            let has_ended_well = scribbled.record.is_some_and(|it| it.end == End::Exit(0));
            if has_ended_well && self.baseline.are_alike(&rerun.stdout, &scribbled.stdout) {
                verdict = verdict::of_recovery(&self.baseline, failing, &rerun);
            }
        }
        Ok(Tried {
            site,
            failing,
            rerun,
            verdict,
        })
    }

    fn report(&self, sites: &[&CallSite], results: Vec<Judged>) -> Report {
        let usual = &self.baseline.record.report;
        let all = usual.findings.iter();
        let unchecked = all.filter(|it| is_about_the_check(&it.rule));
        let mut report = Report::new(usual.calls, unchecked.cloned().collect());
        let mut found = Vec::new();
        for (site, (outcome, findings)) in sites.iter().zip(results) {
            report.sites.push(SweptSite {
                name: site.name.clone(),
                call: site.call.name().into(),
                outcome,
                stack: site.stack.clone(),
            });
            found.extend(findings);
        }
        report.findings.extend(findings::merge(found));
        let outcomes = report.sites.iter().map(|it| &it.outcome);
        let missed = outcomes.filter(|it| matches!(it, Outcome::NotTried | Outcome::NotReached));
        let (missed, of) = (missed.count() as u64, sites.len() as u64);
        if missed > 0 {
            let mut finding = finding_of_run(IncompleteCheck::Unswept { missed, of });
            if missed * 10 <= of {
                finding.severity = Severity::Note;
            }
            report.findings.push(finding);
        }
        report
    }
}
