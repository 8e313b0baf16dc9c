//! Reruns a program with each call site failing in turn, and judges how it copes.

mod baseline;
mod findings;
mod trial;
mod verdict;

pub use trial::{NotStarted, Subject};

use crate::run::{CallSite, End};
use anyhow::bail;
use baseline::Baseline;
use clwhy_api::Effect;
use clwhy_model::lock;
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use clwhy_report::{Finding, Outcome, Report, Severity, SweptSite, plain};
use indicatif::{ProgressBar, ProgressStyle};
use std::sync::Mutex;
use std::time::Duration;
use trial::{Target, Trial};
use verdict::Verdict;

/// A rerun may take so many times as long as the slower run without failures, and this much more.
const PATIENCE: (u32, Duration) = (4, Duration::from_secs(3));
const LINES_OF_A_FAILED_BASELINE: usize = 10;

pub struct Options {
    pub jobs: usize,
    pub time_limit: Option<Duration>,
    pub references: bool,
}

/// A site with the trial that tells most about it.
struct Tried<'a> {
    site: &'a CallSite,
    persistent: bool,
    trial: Trial,
    verdict: Verdict,
}

struct Sweep<'a> {
    subject: &'a Subject,
    options: &'a Options,
    baseline: Baseline,
    usual: Duration,
}

type Judged = (Outcome, Vec<Finding>);

/// None if it was interrupted before it knew the sites.
pub fn sweep(subject: &Subject, options: &Options) -> anyhow::Result<Option<Report>> {
    let progress = ProgressBar::new_spinner().with_message("running the program without failures");
    progress.enable_steady_tick(Duration::from_millis(200));
    let report =
        Sweep::prepare(subject, options).and_then(|it| it.map(|it| it.run(&progress)).transpose());
    progress.finish_and_clear();
    report
}

impl<'a> Sweep<'a> {
    fn prepare(subject: &'a Subject, options: &'a Options) -> anyhow::Result<Option<Self>> {
        let clean_run = || {
            let Some(mut trial) = subject.attempt(None, options.time_limit)? else {
                return Ok(None);
            };
            let trouble = match trial.record.take() {
                _ if trial.timed_out => "takes longer than --time-limit".into(),
                Some(record) => match record.end {
                    End::Exit(0) => return Ok(Some((record, trial))),
                    End::Exit(status) => format!("exits with status {status}"),
                    End::Crash(_) => "crashes".into(),
                },
                None => "cannot be followed".into(),
            };
            let lines = Vec::from_iter(trial.stderr.lines().rev().take(LINES_OF_A_FAILED_BASELINE));
            let said = String::from_iter(lines.iter().rev().map(|it| format!("\n  {}", plain(it))));
            bail!(
                "the program {trouble} although nothing was made to fail; try it with `clwhy run` first{said}"
            )
        };
        let Some((first, one)) = clean_run()? else {
            return Ok(None);
        };
        let Some((second, other)) = clean_run()? else {
            return Ok(None);
        };
        let baseline = Baseline::new([first, second], [&one, &other]);
        Ok(Some(Self {
            subject,
            options,
            baseline,
            usual: one.took.max(other.took),
        }))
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

        let (waiting, done) = (Mutex::new(sites.iter().enumerate()), Mutex::new(Vec::new()));
        let work = || {
            while let Some((index, site)) = { lock(&waiting).next() } {
                let result = self.try_site(site);
                lock(&done).push((index, result));
                progress.inc(1);
            }
        };
        std::thread::scope(|scope| {
            (0..self.options.jobs.min(sites.len())).for_each(|_| _ = scope.spawn(work))
        });
        let mut done = std::mem::take(&mut *lock(&done));
        done.sort_by_key(|(index, _)| *index);
        let results: anyhow::Result<Vec<_>> = done.into_iter().map(|(_, result)| result).collect();
        Ok(self.report(&sites, results?))
    }

    /// None once the sweep is interrupted.
    fn try_site(&self, site: &CallSite) -> anyhow::Result<Option<Judged>> {
        let Some(mut tried) = self.try_once(site, false)? else {
            return Ok(None);
        };
        // Persistent failures make another run only of a program that calls the function again.
        let mut later = tried.trial.record.iter().flat_map(|it| it.passed_later());
        let is_called_again = later.any(|it| it.call == site.call);
        drop(later);
        if matches!(tried.verdict, Verdict::Handled) && is_called_again {
            let Some(again) = self.try_once(site, true)? else {
                return Ok(None);
            };
            if !matches!(again.verdict, Verdict::NotReached) {
                tried = again;
            }
        }
        Ok(Some((
            tried.verdict.outcome(),
            findings::of(self.subject, self.usual, &tried),
        )))
    }

    fn try_once<'s>(
        &self,
        site: &'s CallSite,
        persistent: bool,
    ) -> anyhow::Result<Option<Tried<'s>>> {
        let target = Some(Target {
            site: &site.name,
            persistent,
            scribbles: false,
        });
        let limit = self
            .options
            .time_limit
            .unwrap_or(self.usual * PATIENCE.0 + PATIENCE.1);
        let mut trial = self.subject.attempt(target, Some(limit))?;
        // A busy machine must not pass for a hang.
        if self.options.time_limit.is_none() && trial.as_ref().is_some_and(|it| it.timed_out) {
            trial = self.subject.attempt(target, Some(limit * 3))?;
        }
        let Some(trial) = trial else {
            return Ok(None);
        };
        let mut verdict = verdict::judge(&self.baseline, site.call, &trial);
        if verdict::may_have_substituted(&self.baseline, site.call, &verdict, &trial) {
            let target = target.map(|it| Target {
                scribbles: true,
                ..it
            });
            let Some(scribbled) = self.subject.attempt(target, Some(limit * 3))? else {
                return Ok(None);
            };
            let has_ended_well = scribbled.record.is_some_and(|it| it.end == End::Exit(0));
            if has_ended_well && self.baseline.are_alike(&trial.stdout, &scribbled.stdout) {
                verdict = verdict::of_recovery(&self.baseline, &trial);
            }
        }
        Ok(Some(Tried {
            site,
            persistent,
            trial,
            verdict,
        }))
    }

    fn report(&self, sites: &[&CallSite], results: Vec<Option<Judged>>) -> Report {
        let mut report = Report::new(
            self.baseline.record.report.calls,
            findings::of_baseline(&self.baseline).collect(),
        );
        let mut found = Vec::new();
        for (site, result) in sites.iter().zip(results) {
            let (outcome, findings) = result.unwrap_or((Outcome::NotTried, Vec::new()));
            let (name, call, stack) = (
                site.name.clone(),
                site.call.name().into(),
                site.stack.clone(),
            );
            report.sites.push(SweptSite {
                name,
                call,
                outcome,
                stack,
            });
            found.extend(findings);
        }
        report.findings.extend(findings::merge(found));
        let missed = report
            .sites
            .iter()
            .filter(|it| matches!(it.outcome, Outcome::NotTried | Outcome::NotReached));
        let (missed, of) = (missed.count() as u64, sites.len() as u64);
        if missed > 0 {
            let finding = findings::of_fault(IncompleteCheck::Unswept { missed, of });
            let is_few = missed * 10 <= of;
            let severity = if is_few {
                Severity::Note
            } else {
                finding.severity
            };
            report.findings.push(Finding {
                severity,
                ..finding
            });
        }
        report
    }
}
