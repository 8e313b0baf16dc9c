//! How the program coped with one failure, judged against its baseline.

use super::baseline::Baseline;
use super::rerun::Rerun;
use crate::run::{CallSite, End, SweptRun};
use clwhy_api::{CallId, Effect};
use clwhy_model::rules::sweep::{
    Failing, oom_crashed::OomCrashed, oom_ignored::Sign, oom_leaked::OomLeaked,
};
use clwhy_report::{Follower, Outcome};

const LONGEST_QUOTE: usize = 200;

#[derive(Debug)]
pub enum Verdict {
    Handled,
    NotReached,
    Crashed(OomCrashed),
    Hung,
    /// The creating sites, each with how many more objects it left than usual.
    Leaked(Vec<(CallSite, u64)>),
    Ignored(Sign),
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
            Verdict::Crashed(OomCrashed {
                failing,
                on_purpose: signal.as_deref() == Some("SIGABRT")
                    && record.passed_later().all(|it| !goes_on(it.call))
                    && !last_words.is_some_and(tells_of_corruption),
                signal: signal.clone(),
                last_words: last_words.map(quote),
            })
        }
        End::Exit(1..) => Verdict::Handled,
        End::Exit(0) => {
            let retried = has_retried(baseline, failing.call, record);
            let sign = (!retried).then(|| sign_of_ignoring(baseline, failing.call, record, rerun));
            match sign.flatten() {
                Some(sign) => Verdict::Ignored(sign),
                None if retried || has_reached_the_end(baseline, record) => {
                    of_recovery(baseline, rerun)
                }
                None => Verdict::Handled,
            }
        }
    }
}

/// Of a program that got over the failure.
pub fn of_recovery(baseline: &Baseline, rerun: &Rerun) -> Verdict {
    match rerun.record.as_ref().map(|it| leaks(baseline, it)) {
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
        Verdict::Ignored(Sign::SameCalls { .. }) => {
            call == CallId::clEnqueueReadBuffer && baseline.has_same_figures(&rerun.stdout)
        }
        Verdict::Ignored(Sign::OtherOutput { .. }) => call.spec().effect == Effect::Answers,
        _ => false,
    }
}

fn quote(line: &str) -> String {
    line.trim().chars().take(LONGEST_QUOTE).collect()
}

/// The C library aborts with these words when it finds its heap or a stack damaged.
fn tells_of_corruption(line: &str) -> bool {
    let words = [
        "free(): ",
        "alloc(): ",
        "munmap_chunk(): ",
        "double free",
        "corrupted ",
        " detected ***",
    ];
    words.iter().any(|word| line.contains(word))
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

fn sign_of_ignoring(
    baseline: &Baseline,
    call: CallId,
    record: &SweptRun,
    rerun: &Rerun,
) -> Option<Sign> {
    let is_use = |it: &Follower| CallId::from_name(&it.call).is_some_and(goes_on);
    let tells_of_failure = |line: &str| tells_of_failure(baseline, line);
    let told = baseline.new_lines(&rerun.stderr).next().is_some()
        || baseline.new_lines(&rerun.stdout).any(tells_of_failure)
        || (baseline.has_extra_lines(&rerun.stdout)
            && baseline.missing_result(&rerun.stdout).is_none());
    if record.injected().any(|it| it.followers.iter().any(is_use)) {
        // A program may check the statuses of several calls together, and then fall back.
        let has_fallen_back = told && baseline.has_same_figures(&rerun.stdout);
        return (!has_fallen_back).then_some(Sign::ResultUsed);
    }
    // A program that changes course has noticed.
    if !baseline.has_same_calls(&record.sites) {
        return None;
    }
    let mut new_lines = baseline.new_lines(&rerun.stdout);
    let now = new_lines.find(|it| !tells_of_failure(it));
    match (baseline.missing_result(&rerun.stdout), now) {
        // It printed an error in place of a result, or did without the call.
        (Some(_), None) | (None, _) if told => None,
        (Some(usual), now) => Some(Sign::OtherOutput {
            usual: quote(usual),
            now: now.map(quote),
            told,
        }),
        (None, _) => Some(Sign::SameCalls {
            does_work: does_work(call),
        }),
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

fn does_work(call: CallId) -> bool {
    use CallId::*;
    let effect = call.spec().effect;
    !matches!(effect, Effect::Answers | Effect::Retains | Effect::Releases)
        && !matches!(call, clFlush | clGetPlatformIDs | clGetDeviceIDs)
}

/// A fallback may leave at exit, from another line, what the usual way leaves too. So only a kind of
/// object of which more are left in all has leaked.
fn leaks(baseline: &Baseline, record: &SweptRun) -> Vec<(CallSite, u64)> {
    let has_grown = |site: &&CallSite| {
        let alike = |it: &&CallSite| OomLeaked::noun(it.call) == OomLeaked::noun(site.call);
        let now = record.sites.iter().filter(alike).map(|it| it.counts.left);
        let usual = baseline.record.sites.iter().filter(alike);
        now.sum::<u64>() > usual.map(|it| baseline.left_by(it)).sum()
    };
    let excess = |site: &CallSite| site.counts.left.saturating_sub(baseline.left_by(site));
    let sites = record.sites.iter().filter(|it| excess(it) > 0);
    let sites = sites.filter(has_grown);
    sites.map(|site| (site.clone(), excess(site))).collect()
}
