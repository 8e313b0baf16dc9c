//! Watches the calls that block, and tells of them while they still do.

use super::kernels::Admission;
use super::printer::Printer;
use super::process::Process;
use crate::triage::{Fate, Key, Triage};
use clwhy_api::CallId;
use clwhy_channel::shared::ThreadLog;
use clwhy_channel::{Draft, SharedState};
use clwhy_model::rules::events::unset_user_event::Proof;
use clwhy_model::rules::order::long_wait::{self, LongWait};
use clwhy_model::{Fault, FindingId, Manner, Site, Wait};
use clwhy_report::Severity;
use clwhy_sys::process::{Standstill, is_running, standstill};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

pub const INTERVAL: Duration = Duration::from_millis(250);
/// A loop that has not asked for so long is no longer polling.
const SLOWEST_POLL: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Watch {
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
        let still_polls = || {
            self.called.is_some_and(|it| it.elapsed() < SLOWEST_POLL)
                && log
                    .recent()
                    .iter()
                    .rev()
                    .take(2)
                    .all(|it| it.call == CallId::clGetEventInfo)
        };
        (self.delay == Delay::Wait(turn) && (wait.manner() != Manner::Polls || still_polls()))
            .then_some(())?;
        wait.user_events
            .retain(|it| shared.user_events.is_surely_unset(it.number));
        // With nothing in its way, a loop that polls may just as well be at other work.
        (wait.manner() == Manner::Blocks || wait.needs_program()).then_some(wait)
    }

    fn is_due(&self, patience: Duration) -> bool {
        !self.was_told && self.since.elapsed() >= patience
    }

    /// The note on this delay, once it has lasted long enough.
    fn note(&self, process: &Process, thread: usize, wait: Option<Wait>) -> Option<Draft> {
        // A wait for an instrumented kernel has its own note.
        process
            .shared
            .instrumented
            .read()
            .next()
            .is_none()
            .then_some(())?;
        let seconds = self.since.elapsed().as_secs();
        if let Some(wait) = wait {
            self.is_due(wait.patience()?).then_some(())?;
            let wait = Box::new(wait);
            return Some(draft(
                process,
                (wait.site, LongWait::Commands { wait, seconds }.into()),
            ));
        }
        matches!(self.delay, Delay::Call(_)).then_some(())?;
        let it = process.shared.threads().get(thread)?.in_progress()?;
        self.is_due(long_wait::patience_with(it.call))
            .then_some(())?;
        let fault = LongWait::Driver {
            call: it.call,
            seconds,
        };
        Some(Draft {
            call: Some(it.call),
            stack: process.stack_of(&it),
            ..Draft::of_run(&fault.into())
        })
    }

    /// A signal's handler can end a wait that no thread could.
    fn take_back(&self, triage: &mut Triage) {
        if let Some(finding) = self.verdict.map(|index| &mut triage.findings[index]) {
            finding.severity = Severity::Note;
            finding
                .notes
                .push("the wait came to an end after all".into());
        }
    }
}

fn draft(process: &Process, (site, fault): (Site, Fault)) -> Draft {
    process.draft(&fault, fault.class(), Some(site))
}

/// Returns the finding's index.
fn enter(process: &Process, triage: &mut Triage, draft: Draft, fate: Fate) -> Option<usize> {
    // The probe counts its findings from the other end.
    let key: Key = (process.id, FindingId(u64::MAX));
    triage.open(key, draft);
    triage.weigh(key, fate)
}

/// Once for each place.
fn show(process: &Process, triage: &mut Triage, printer: &mut Printer, note: Draft) {
    let known = triage.findings.len();
    if enter(process, triage, note, Fate::Open) == Some(known) {
        printer.show_even_a_note(&triage.findings, known);
    }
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

    fn look(&mut self, process: &Process, triage: &mut Triage, printer: &mut Printer) {
        let lasting = self.update(&process.shared, triage);
        if lasting.is_empty() || process.shared.has_exited() || !is_running(process.pid) {
            return;
        }
        let wait = |thread| (thread, self.threads[&thread].wait(&process.shared, thread));
        let waits: Vec<_> = lasting.into_iter().map(wait).collect();
        let is_in_doubt = waits
            .iter()
            .flat_map(|(_, wait)| wait)
            .any(Wait::needs_program);
        let is_stuck = is_in_doubt && self.is_stuck(process.pid);

        for (thread, wait) in waits {
            let Some(watched) = self.threads.get_mut(&thread) else {
                continue;
            };
            if let Some(cause) = wait.as_ref().and_then(|it| it.blame(it.proof(is_stuck)?)) {
                watched.verdict = enter(process, triage, draft(process, cause), Fate::Open);
            } else if let Some(note) = watched.note(process, thread, wait) {
                watched.was_told = true;
                show(process, triage, printer, note);
            }
        }
    }
}

pub fn look_at(
    process: &mut Process,
    admission: &Admission,
    triage: &mut Triage,
    printer: &mut Printer,
) {
    let is_dead =
        || process.shared.instrumented.read().next().is_some() && !is_running(process.pid);
    if !is_dead() {
        for (site, suspect) in admission.watch(&mut process.instrumented, &process.shared) {
            show(
                process,
                triage,
                printer,
                draft(process, (site, LongWait::Instrumented(suspect).into())),
            );
        }
    }
    let mut watch = std::mem::take(&mut process.watch);
    watch.look(process, triage, printer);
    process.watch = watch;
}

/// The process is over. A verdict on a wait that has ended since the last look no longer holds.
pub fn conclude(process: &mut Process, triage: &mut Triage) {
    process.watch.update(&process.shared, triage);
}

/// The findings on the waits that a process was in when it was stopped.
pub fn causes_of_hang(process: &Process, triage: &mut Triage) -> Vec<usize> {
    let cause = |(thread, watched): (&usize, &Watched)| {
        watched.verdict.or_else(|| {
            // A wait that has only just begun was merely in the signal's way.
            (watched.since.elapsed() >= INTERVAL).then_some(())?;
            let cause = watched.wait(&process.shared, *thread)?.blame(Proof::None)?;
            enter(process, triage, draft(process, cause), Fate::NeverReturned)
        })
    };
    process.watch.threads.iter().filter_map(cause).collect()
}
