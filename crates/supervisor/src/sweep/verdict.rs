//! How the program coped with one failure, judged against its baseline.

use super::baseline::Baseline;
use super::rerun::Rerun;
use crate::run::{CallSite, End, SweptRun};
use clwhy_api::{CallId, Effect};
use clwhy_model::rules::sweep::Failing;
use clwhy_model::rules::sweep::oom_crashed::OomCrashed;
use clwhy_model::rules::sweep::oom_ignored::{self, Aftermath, IgnoredSign, OomIgnored};
use clwhy_model::rules::sweep::oom_leaked::{self, OomLeaked};
use clwhy_report::{Follower, Outcome};

#[derive(Debug)]
pub enum Verdict {
    Handled,
    NotReached,
    Crashed(OomCrashed),
    Hung,
    /// With the sites that created the objects.
    Leaked(Vec<(CallSite, OomLeaked)>),
    Ignored(OomIgnored),
}

impl Verdict {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Handled => Outcome::Handled,
            Self::NotReached => Outcome::NotReached,
            Self::Crashed(_) => Outcome::Crashed,
            Self::Hung => Outcome::Hung,
            Self::Leaked(_) => Outcome::Leaked,
            Self::Ignored(_) => Outcome::Ignored,
        }
    }
}

pub fn judge(baseline: &Baseline, failing: Failing, rerun: &Rerun) -> Verdict {
    let Some(record) = &rerun.record else {
        return Verdict::Hung;
    };
    match &record.end {
        _ if record.latest_failure().is_none() => Verdict::NotReached,
        _ if rerun.timed_out => Verdict::Hung,
        End::Crash(signal) => {
            let last_words = baseline.new_lines(&rerun.stderr).last();
            let went_on = record.passed_later().any(|it| goes_on(it.call));
            Verdict::Crashed(OomCrashed::new(
                failing,
                signal.clone(),
                went_on,
                last_words,
            ))
        }
        End::Exit(..=-1 | 1..) => Verdict::Handled,
        End::Exit(0) if has_retried(baseline, failing.call, record) => {
            of_recovery(baseline, failing, rerun)
        }
        End::Exit(0) => match oom_ignored::check(failing, &aftermath(baseline, record, rerun)) {
            Err(fault) => Verdict::Ignored(fault),
            Ok(()) if has_reached_the_end(baseline, record) => {
                of_recovery(baseline, failing, rerun)
            }
            Ok(()) => Verdict::Handled,
        },
    }
}

/// Of a program that got over the failure.
pub fn of_recovery(baseline: &Baseline, failing: Failing, rerun: &Rerun) -> Verdict {
    match rerun.record.as_ref().map(|it| leaks(baseline, failing, it)) {
        Some(leaks) if !leaks.is_empty() => Verdict::Leaked(leaks),
        _ => Verdict::Handled,
    }
}

/// Whether a program that seems to ignore the failure may have put a value of its own in place of
/// the result. It has if it prints the same when the failed call leaves rubbish there.
pub fn may_have_substituted(
    baseline: &Baseline,
    call: CallId,
    verdict: &Verdict,
    rerun: &Rerun,
) -> bool {
    match verdict {
        Verdict::Ignored(it) if matches!(it.sign, IgnoredSign::SameCalls { .. }) => {
            call == CallId::clEnqueueReadBuffer && baseline.has_same_figures(&rerun.stdout)
        }
        Verdict::Ignored(it) if matches!(it.sign, IgnoredSign::OtherOutput { .. }) => {
            call.spec().effect == Effect::Answers
        }
        _ => false,
    }
}

/// Cleaning up, and looking into a failure, are not going on with the work.
fn goes_on(call: CallId) -> bool {
    !matches!(call.spec().effect, Effect::Releases | Effect::Answers)
        && !matches!(call, CallId::clWaitForEvents | CallId::clFinish)
}

/// A loop that ignores the failure passes the site again too, but one time fewer in all.
fn has_retried(baseline: &Baseline, call: CallId, record: &SweptRun) -> bool {
    let alike = record.sites.iter().filter(|it| it.call == call);
    let passes = alike.map(|it| it.counts.calls.saturating_sub(it.counts.failures));
    let passes: u64 = passes.sum();
    record.passed_later().any(|it| it.call == call)
        && baseline.calls_of(call).is_none_or(|usual| passes >= usual)
}

fn has_reached_the_end(baseline: &Baseline, record: &SweptRun) -> bool {
    let usual = baseline.record.sites.iter();
    let last = usual.max_by_key(|it| it.counts.latest_pass);
    // A fallback may clean up from a line of its own.
    let is_end = |it: &CallSite| {
        it.call == CallId::clReleaseContext || last.is_some_and(|last| it.name == last.name)
    };
    record.passed_later().any(is_end)
}

fn aftermath<'a>(baseline: &'a Baseline, record: &SweptRun, rerun: &'a Rerun) -> Aftermath<'a> {
    let is_use = |it: &Follower| CallId::from_name(&it.call).is_some_and(goes_on);
    let tells_of_failure = |line: &str| tells_of_failure(baseline, line);
    let told = baseline.new_lines(&rerun.stderr).next().is_some()
        || baseline.new_lines(&rerun.stdout).any(tells_of_failure)
        || (baseline.has_extra_lines(&rerun.stdout)
            && baseline.missing_result(&rerun.stdout).is_none());
    Aftermath {
        used_result: record.injected().any(|it| it.followers.iter().any(is_use)),
        told,
        has_same_figures: baseline.has_same_figures(&rerun.stdout),
        has_same_calls: baseline.has_same_calls(&record.sites),
        missing_line: baseline.missing_result(&rerun.stdout),
        new_line: (baseline.new_lines(&rerun.stdout)).find(|it| !tells_of_failure(it)),
    }
}

/// A word that it always prints, as in `largest error: 0.01`, tells nothing.
fn tells_of_failure(baseline: &Baseline, line: &str) -> bool {
    let line = line.to_lowercase();
    let words = [
        "error",
        "fail",
        "cannot",
        "could not",
        "unable",
        "out of",
        "out_of",
        "warning",
        "skip",
        "falling back",
        "fallback",
        "fell back",
        "unavailable",
        "unknown",
    ];
    let tells = |word: &&str| line.contains(word) && !baseline.says(word);
    words.iter().any(tells)
}

fn leaks(baseline: &Baseline, failing: Failing, record: &SweptRun) -> Vec<(CallSite, OomLeaked)> {
    let now = Vec::from_iter(record.sites.iter().map(|it| (it.call, it.counts.left)));
    let usual = baseline.record.sites.iter();
    let usual = Vec::from_iter(usual.map(|it| (it.call, baseline.left_by(it))));
    let leak = |site: &CallSite| {
        let excess = site.counts.left.saturating_sub(baseline.left_by(site));
        let fault = oom_leaked::check(failing, (site.call, excess), &now, &usual).err()?;
        Some((site.clone(), fault))
    };
    record.sites.iter().filter_map(leak).collect()
}
