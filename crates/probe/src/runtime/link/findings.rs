//! A fault is sent once for each site. Its repeats only count up in shared memory.

use super::{Link, REPLY_TIME_LIMIT};
use crate::os;
use crate::runtime::debugger;
use clwhy_channel::recording::Event;
use clwhy_channel::shared::MOST_FINDINGS;
use clwhy_channel::{Answer, Draft, Message, Reply, SharedState};
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use clwhy_model::{DeferredCheck, Fault, FaultClass, FindingId, Site, lock};
use clwhy_sys::circumstances::Circumstances;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::atomic::Ordering::Relaxed;

/// The id of every finding past the shared memory's room.
pub(super) const UNREPORTED: FindingId = FindingId(MOST_FINDINGS as u64);

#[derive(Default)]
pub(super) struct Findings {
    ids: FxHashMap<((&'static str, u64), Site), FindingId>,
    /// By id: its class, and whether the answer that was sent for it was a refusal.
    pub states: Vec<(FaultClass, Option<bool>)>,
    in_scripts: FxHashSet<FindingId>,
    remarked: FxHashSet<FindingId>,
}

/// A recording is read without the process, so it gets the finding in words.
fn found(
    id: FindingId,
    fault: &Fault,
    class: FaultClass,
    site: Site,
    shared: &SharedState,
) -> Event {
    let draft = Draft::in_process(fault, class, Some(site), shared, &os::modules()).into();
    Event::Found { id, draft }
}

impl Link {
    /// Counts an occurrence, and says whether it is the first.
    pub fn count(
        &self,
        shared: &SharedState,
        site: Site,
        fault: &Fault,
        class: FaultClass,
    ) -> (FindingId, bool) {
        let mut findings = lock(&self.findings);
        let (key, next) = ((fault.identity(), site), findings.states.len());
        let (id, is_new) = match findings.ids.get(&key) {
            Some(id) => (*id, false),
            None if next == MOST_FINDINGS => {
                shared.note_loss();
                (UNREPORTED, false)
            }
            None => {
                findings.ids.insert(key, FindingId(next as u64));
                findings.states.push((class, None));
                (FindingId(next as u64), true)
            }
        };
        shared.note_occurrence(id);
        (id, is_new)
    }

    pub fn report(
        &self,
        shared: &SharedState,
        id: FindingId,
        site: Site,
        fault: Fault,
        class: FaultClass,
        circumstances: Option<Circumstances>,
    ) {
        let stops = matches!(class, FaultClass::Wrong | FaultClass::Forbidden)
            && !matches!(fault, Fault::Follows(_));
        if stops && !shared.stack(site.stack).script.is_empty() {
            lock(&self.findings).in_scripts.insert(id);
        }
        if let Some(circumstances) = circumstances {
            self.send(|| Message::Circumstances(circumstances));
        }
        if !self.record(|| found(id, &fault, class, site, shared))
            && !self.send(|| Message::Found {
                id,
                site,
                class,
                fault,
            })
        {
            shared.note_loss();
        }
        self.record_totals(shared);
        if stops {
            self.stop_at(id);
        }
    }

    /// A refusal is news even after the driver has accepted the same fault before.
    pub fn answer(&self, answer: Answer) {
        let mut findings = lock(&self.findings);
        let mut confirms = false;
        match findings.states.get_mut(answer.id.0 as usize) {
            Some((_, sent)) if *sent >= Some(answer.refused) => return,
            Some((class, sent)) => {
                *sent = Some(answer.refused);
                confirms = *class == FaultClass::Suspect && answer.refused;
            }
            None if answer.id == UNREPORTED => return,
            None => {}
        }
        let will_raise = answer.refused && findings.in_scripts.contains(&answer.id);
        drop(findings);
        let is_uncounted = answer.id.0 > UNREPORTED.0;
        if !self.send(|| Message::Answered(answer)) && !is_uncounted {
            self.record(|| Event::Answered(answer));
        }
        // Otherwise the finding lands in the middle of the exception's traceback.
        if will_raise {
            self.ask(Message::Flush, REPLY_TIME_LIMIT);
        }
        if confirms {
            self.stop_at(answer.id);
        }
    }

    fn stop_at(&self, id: FindingId) {
        if self.settings.break_on_error {
            let debugged = os::is_debugged();
            let reply = self.ask(Message::Break { id, debugged }, REPLY_TIME_LIMIT);
            if debugged && !matches!(reply, Some(Reply::Suppressed)) {
                debugger::request_stop();
            }
        }
    }

    /// Only the first remark on a finding is sent.
    pub fn remark(&self, id: FindingId, text: impl FnOnce() -> String) {
        if lock(&self.findings).remarked.insert(id) {
            self.send(|| Message::Remark { id, text: text() });
        }
    }

    pub fn defer(&self, shared: &SharedState, site: Site, check: DeferredCheck) -> FindingId {
        let mut findings = lock(&self.findings);
        // Most come to nothing, so they must leave room in shared memory for faults.
        let is_counted = matches!(check, DeferredCheck::Fault(_));
        let id = if is_counted && findings.states.len() < MOST_FINDINGS / 2 {
            findings.states.push((FaultClass::Harmless, None));
            FindingId(findings.states.len() as u64 - 1)
        } else {
            FindingId(self.latest_uncounted.fetch_add(1, Relaxed) + 1)
        };
        drop(findings);
        shared.note_occurrence(id);
        if self.client().is_some() {
            if !self.send(|| Message::Deferred { id, site, check }) {
                shared.note_loss();
            }
        } else if let Some((fault, class)) = check.verdict() {
            // A recording has no front end to ask.
            self.record(|| found(id, &fault, class, site, shared));
        }
        id
    }

    pub fn panicked(&self, reason: &str) {
        self.send(|| Message::Panicked(reason.into()));
        let fault = Fault::from(IncompleteCheck::Panic(reason.into()));
        self.record(|| Event::Found {
            id: UNREPORTED,
            draft: Box::new(Draft::of_run(&fault)),
        });
    }
}
