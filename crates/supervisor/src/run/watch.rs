//! Watches the calls that block, and tells of them while they still do.

use super::kernels::Admission;
use super::presenter::Presenter;
use super::process::Process;
use crate::triage::{Fate, Key, Triage};
use clwhy_api::CallId;
use clwhy_channel::shared::{RecentCall, ThreadLog};
use clwhy_channel::{Draft, ProcessId, SharedState};
use clwhy_model::rules::events::unset_user_event::{self, HangProof};
use clwhy_model::rules::order::long_wait::{self, LongWait};
use clwhy_model::{FindingId, Wait, WaitKind, stall};
use clwhy_report::Severity;
use clwhy_sys::process::{Standstill, is_running, standstill};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

pub const INTERVAL: Duration = Duration::from_millis(250);
/// A loop that has not asked for so long is no longer polling.
const SLOWEST_POLL: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Watches(FxHashMap<ProcessId, Watch>);

#[derive(Default)]
struct Watch {
    /// By the index of the thread's log.
    threads: BTreeMap<usize, Watched>,
    standstill: Option<Standstill>,
}

/// What a thread is held up in, numbered to tell it from the next.
#[derive(Clone, Copy, PartialEq)]
enum Delay {
    Wait(u64),
    /// One that is not known to wait for an earlier command.
    Call(u64),
}

struct Watched {
    delay: Delay,
    since: Instant,
    calls: u64,
    /// When `calls` was last seen to grow.
    called: Option<Instant>,
    was_told: bool,
    /// The finding which says that it never ends.
    verdict: Option<usize>,
}

fn delay_of(log: &ThreadLog) -> Option<Delay> {
    let call = log.in_progress().map(|it| it.call);
    match log.wait.read() {
        Some((turn, wait)) if call.is_none_or(|it| it == wait.site.call) => Some(Delay::Wait(turn)),
        _ => call.map(|_| Delay::Call(log.calls())),
    }
}

impl Watched {
    /// Its wait, without the user events that have been completed since it began.
    fn wait(&self, shared: &SharedState, thread: usize) -> Option<Wait> {
        let log = shared.threads().get(thread)?;
        let (turn, mut wait) = log.wait.read()?;
        let asks = |it: &RecentCall| it.call == CallId::clGetEventInfo;
        let still_polls = || {
            self.called.is_some_and(|it| it.elapsed() < SLOWEST_POLL)
                && log.recent().iter().rev().take(2).all(asks)
        };
        if self.delay != Delay::Wait(turn) || wait.kind() == WaitKind::Polls && !still_polls() {
            return None;
        }
        wait.user_events
            .retain(|it| shared.user_events.is_surely_unset(it.number));
        // With nothing in its way, a loop that polls may just as well be at other work.
        (wait.kind() == WaitKind::Blocks || wait.needs_program()).then_some(wait)
    }

    /// The note on this delay, once it has lasted long enough.
    fn note(&self, process: &Process, thread: usize, wait: Option<Wait>) -> Option<Draft> {
        // A wait for an instrumented kernel has its own note.
        if self.was_told || awaits_instrumented(process) {
            return None;
        }
        let waited = self.since.elapsed();
        match (wait, self.delay) {
            (Some(wait), _) => {
                Some(process.draft_at(wait.site, long_wait::check(wait, waited).err()?))
            }
            (None, Delay::Wait(_)) => None,
            (None, Delay::Call(_)) => {
                let recent = process.shared.threads().get(thread)?.in_progress()?;
                let fault = long_wait::check_call(recent.call, waited).err()?;
                Some(Draft {
                    call: Some(recent.call),
                    stack: process.stack_of(&recent),
                    ..Draft::of_run(&fault.into())
                })
            }
        }
    }

    /// A signal's handler can end a wait that no thread could.
    fn take_back(&self, triage: &mut Triage) {
        if let Some(finding) = self.verdict.map(|index| &mut triage.findings[index]) {
            finding.severity = Severity::Note;
            let note = "the wait came to an end after all";
            finding.notes.push(note.into());
        }
    }
}

fn awaits_instrumented(process: &Process) -> bool {
    process.shared.instrumented.read().next().is_some()
}

/// Returns the finding's index.
fn enter(process: &Process, triage: &mut Triage, draft: Draft, fate: Fate) -> Option<usize> {
    // The probe counts its findings from the other end.
    let key: Key = (process.id, FindingId(u64::MAX));
    triage.open(key, draft);
    triage.weigh(key, fate)
}

/// Once for each place.
fn show(process: &Process, presenter: &mut Presenter, note: Draft) {
    presenter.announce(|triage| _ = enter(process, triage, note, Fate::Open));
}

impl Watch {
    /// Returns the threads that were in the same delay at the last look, and have no verdict.
    fn update(&mut self, shared: &SharedState, triage: &mut Triage) -> Vec<usize> {
        let mut lasting = Vec::new();
        for (thread, log) in shared.threads().iter().enumerate() {
            let (delay, calls) = (delay_of(log), log.calls());
            match self.threads.remove(&thread) {
                Some(mut watched) if Some(watched.delay) == delay => {
                    if calls != watched.calls {
                        (watched.calls, watched.called) = (calls, Some(Instant::now()));
                    }
                    lasting.extend(watched.verdict.is_none().then_some(thread));
                    self.threads.insert(thread, watched);
                    continue;
                }
                Some(watched) => watched.take_back(triage),
                None => {}
            }
            let watched = delay.map(|delay| Watched {
                delay,
                since: Instant::now(),
                calls,
                called: None,
                was_told: false,
                verdict: None,
            });
            self.threads.extend(watched.map(|it| (thread, it)));
        }
        lasting
    }

    /// Whether every thread is blocked for good, and has been since the last look.
    fn is_stuck(&mut self, pid: i32) -> bool {
        let earlier = std::mem::replace(&mut self.standstill, standstill(pid));
        earlier.is_some() && earlier == self.standstill
    }

    fn look(&mut self, process: &Process, presenter: &mut Presenter) {
        let lasting = self.update(&process.shared, &mut presenter.triage);
        if lasting.is_empty() || process.shared.has_exited() || !is_running(process.pid) {
            return;
        }
        let wait = |thread| (thread, self.threads[&thread].wait(&process.shared, thread));
        let waits: Vec<_> = lasting.into_iter().map(wait).collect();
        let mut known = waits.iter().flat_map(|(_, wait)| wait);
        let is_stuck = known.any(Wait::needs_program) && self.is_stuck(process.pid);

        for (thread, wait) in waits {
            let Some(watched) = self.threads.get_mut(&thread) else {
                continue;
            };
            let blame = |it| stall::blame(it, unset_user_event::proof(it, is_stuck)?);
            if let Some((site, cause)) = wait.as_ref().and_then(blame) {
                let draft = process.draft_at(site, cause);
                watched.verdict = enter(process, &mut presenter.triage, draft, Fate::Open);
            } else if let Some(note) = watched.note(process, thread, wait) {
                watched.was_told = true;
                show(process, presenter, note);
            }
        }
    }
}

impl Watches {
    pub fn look_at(
        &mut self,
        process: &mut Process,
        admission: &Admission,
        presenter: &mut Presenter,
    ) {
        if !awaits_instrumented(process) || is_running(process.pid) {
            for (site, suspect) in admission.watch(&mut process.instrumented, &process.shared) {
                let note = process.draft_at(site, LongWait::Instrumented(suspect));
                show(process, presenter, note);
            }
        }
        let watch = self.0.entry(process.id).or_default();
        watch.look(process, presenter);
    }

    /// The process is over. A verdict on a wait that has ended since the last look no longer holds.
    pub fn conclude(&mut self, process: &Process, triage: &mut Triage) {
        let watch = self.0.entry(process.id).or_default();
        watch.update(&process.shared, triage);
    }

    /// The findings on the waits that a process was in when it was stopped.
    pub fn causes_of_hang(&self, process: &Process, triage: &mut Triage) -> Vec<usize> {
        let cause = |(thread, watched): (&usize, &Watched)| {
            // A wait that has only just begun was merely in the signal's way.
            if watched.verdict.is_some() || watched.since.elapsed() < INTERVAL {
                return watched.verdict;
            }
            let wait = watched.wait(&process.shared, *thread)?;
            let (site, cause) = stall::blame(&wait, HangProof::None)?;
            let draft = process.draft_at(site, cause);
            enter(process, triage, draft, Fate::NeverReturned)
        };
        let watch = self.0.get(&process.id).into_iter();
        watch.flat_map(|it| &it.threads).filter_map(cause).collect()
    }

    pub fn forget(&mut self, process: ProcessId) {
        self.0.remove(&process);
    }
}
