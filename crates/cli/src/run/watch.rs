//! Watches the calls that block, and tells of them while they still do.

use super::deadlock::{self, Standstill};
use super::printer::Printer;
use super::session::Process;
use crate::ledger::{Fate, Key, Ledger};
use clwhy_api::CallId;
use clwhy_channel::Board;
use clwhy_model::rules::events::unset_user_event::{Proof, UnsetUserEvent};
use clwhy_model::rules::order::long_wait::LongWait;
use clwhy_model::rules::order::unflushed_command::{Reliance, UnflushedCommand};
use clwhy_model::{Fault, FindingId, Site, Wait};
use clwhy_report::Severity;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

pub const INTERVAL: Duration = Duration::from_millis(250);
/// For a wait that the program must do something to end.
const SHORT_PATIENCE: Duration = Duration::from_secs(3);
/// For one that the device is working on.
const LONG_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Watch {
    /// By the index of the thread's log.
    waits: BTreeMap<usize, Watched>,
    standstill: Option<Standstill>,
}

struct Watched {
    turn: u64,
    since: Instant,
    was_told: bool,
    /// The finding which says that it never ends.
    verdict: Option<usize>,
}

/// A thread's wait, without the user events that have been completed since it began.
fn wait_of(board: &Board, thread: usize) -> Option<Wait> {
    let mut wait = board.threads().get(thread)?.wait.read()?;
    let events = &board.user_events;
    wait.user_events
        .retain(|it| events.is_surely_unset(it.number));
    Some(wait)
}

fn is_for_callback(wait: &Wait) -> bool {
    wait.site.call == CallId::clSetEventCallback
}

/// Why the wait would not end, if there is a reason.
fn blame(wait: Wait, proof: Proof) -> Option<(Site, Fault)> {
    if !wait.user_events.is_empty() {
        return Some((wait.site, UnsetUserEvent { wait, proof }.into()));
    }
    let reliance = match is_for_callback(&wait) {
        true => Reliance::Callback,
        false => Reliance::WaitList(wait.site),
    };
    let loan = wait.unflushed?;
    Some((
        loan.user,
        UnflushedCommand::new(&loan, reliance, false).into(),
    ))
}

/// Returns the finding's index.
fn enter(
    process: &Process,
    ledger: &mut Ledger,
    (site, fault): (Site, Fault),
    fate: Fate,
) -> Option<usize> {
    // The probe counts its findings from the other end.
    let key: Key = (process.id, FindingId(u64::MAX));
    ledger.open(key, process.draft(&fault, fault.stance(), Some(site)));
    ledger.weigh(key, fate)
}

pub fn look_at(process: &mut Process, ledger: &mut Ledger, printer: &mut Printer) {
    let mut watch = std::mem::take(&mut process.watch);
    let lasting = watch.update(&process.board, ledger);
    let lasting = lasting.into_iter().filter(|_| !process.board.has_exited());
    let waits: Vec<_> = lasting
        .filter_map(|thread| Some((thread, wait_of(&process.board, thread)?)))
        .collect();
    let needs_program = |wait: &Wait| !wait.user_events.is_empty() || wait.unflushed.is_some();
    let is_in_doubt = waits.iter().any(|(_, wait)| needs_program(wait));
    let standstill = is_in_doubt
        .then(|| deadlock::standstill(process.pid))
        .flatten();
    let is_stuck = standstill.is_some() && standstill == watch.standstill;
    watch.standstill = standstill;

    for (thread, wait) in waits {
        let Some(watched) = watch.waits.get_mut(&thread) else {
            continue;
        };
        let proof = match wait.user_events.iter().any(|it| it.released.is_some()) {
            true => Some(Proof::Released),
            false => is_stuck.then_some(Proof::AllThreadsBlocked),
        };
        let waited = watched.since.elapsed();
        let patience = if needs_program(&wait) {
            SHORT_PATIENCE
        } else {
            LONG_PATIENCE
        };
        if let Some(cause) = proof.and_then(|proof| blame(wait.clone(), proof)) {
            watched.verdict = enter(process, ledger, cause, Fate::Open);
        } else if waited >= patience && !watched.was_told && !is_for_callback(&wait) {
            watched.was_told = true;
            let seconds = waited.as_secs();
            let note = (wait.site, LongWait { wait, seconds }.into());
            if let Some(index) = enter(process, ledger, note, Fate::Open) {
                printer.show_even_a_note(&ledger.findings, index);
            }
        }
    }
    process.watch = watch;
}

impl Watch {
    /// Returns the threads that were in the same wait at the last look, and have no verdict.
    fn update(&mut self, board: &Board, ledger: &mut Ledger) -> Vec<usize> {
        let mut lasting = Vec::new();
        for (thread, log) in board.threads().iter().enumerate() {
            let turn = log.wait.turn();
            match self.waits.remove(&thread) {
                Some(watched) if Some(watched.turn) == turn => {
                    lasting.extend(watched.verdict.is_none().then_some(thread));
                    self.waits.insert(thread, watched);
                    continue;
                }
                Some(watched) => watched.take_back(ledger),
                None => {}
            }
            let watched = turn.map(|turn| Watched {
                turn,
                since: Instant::now(),
                was_told: false,
                verdict: None,
            });
            self.waits.extend(watched.map(|it| (thread, it)));
        }
        lasting
    }
}

impl Watched {
    /// A signal's handler can end a wait that no thread could.
    fn take_back(&self, ledger: &mut Ledger) {
        if let Some(finding) = self.verdict.map(|index| &mut ledger.findings[index]) {
            finding.severity = Severity::Note;
            finding
                .notes
                .push("the wait came to an end after all".into());
        }
    }
}

/// The process is over. A verdict on a wait that has ended since the last look no longer holds.
pub fn conclude(process: &mut Process, ledger: &mut Ledger) {
    process.watch.update(&process.board, ledger);
}

/// The findings on the waits that a process was in when it was stopped.
pub fn causes_of_hang(process: &Process, ledger: &mut Ledger) -> Vec<usize> {
    let cause = |(thread, watched): (&usize, &Watched)| {
        watched.verdict.or_else(|| {
            // A wait that has only just begun was merely in the signal's way.
            (watched.since.elapsed() >= INTERVAL).then_some(())?;
            let wait = wait_of(&process.board, *thread).filter(|it| !is_for_callback(it))?;
            enter(
                process,
                ledger,
                blame(wait, Proof::None)?,
                Fate::NeverReturned,
            )
        })
    };
    process.watch.waits.iter().filter_map(cause).collect()
}
