//! Turns drafts into findings: weighs each against the driver's answer, finds its lines, merges it
//! with its like, and folds it under the failure that it follows from.

mod attempts;
mod finding;
mod habits;
mod kernel_line;
mod peaks;
mod recording;

pub(crate) use kernel_line::add_to as find_kernel_line;
pub(crate) use peaks::add_peaks;
pub use recording::of_recording;

use crate::symbols::Symbolizer;
use clwhy_channel::{Answer, Draft, ProcessId};
use clwhy_model::{Fault, FaultClass, FindingId};
use clwhy_report::{Finding, Follower, Frame, Severity};
use rustc_hash::{FxHashMap, FxHashSet};

/// One fault at one site in one process.
pub type Key = (ProcessId, FindingId);

/// Calls that agree in so many frames are taken to be the same, as in a recursion.
pub(crate) const TELLING_FRAMES: usize = 4;

/// Where in the report an entry went.
#[derive(Clone, Copy, PartialEq)]
pub struct Slot {
    pub finding: usize,
    pub follower: Option<usize>,
}

impl Slot {
    /// The finding itself.
    pub fn of(finding: usize) -> Self {
        let follower = None;
        Self { finding, follower }
    }
}

struct OpenDraft {
    draft: Draft,
    answer: Option<Answer>,
    slot: Option<Slot>,
    /// The call never returned, or the program crashed after it.
    has_mattered: bool,
}

/// How a call that has no answer ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// It may still return.
    Open,
    NeverReturned,
    /// It returned, and the program crashed soon after.
    Crashed,
}

/// A source line or, without one, a place in a module.
type FramePosition = (Option<String>, Option<u64>);

#[derive(PartialEq, Eq, Hash)]
struct Identity {
    rule: String,
    key: u64,
    call: Option<String>,
    positions: Vec<FramePosition>,
}

#[derive(Default)]
pub struct Triage {
    pub(crate) symbolizer: Symbolizer,
    pub findings: Vec<Finding>,
    /// Notes that wait for their entry to be weighed.
    pub remarks: FxHashMap<Key, String>,
    entries: FxHashMap<Key, OpenDraft>,
    by_identity: FxHashMap<Identity, usize>,
    /// The findings that become errors if the program fails.
    tentative: FxHashSet<usize>,
    /// What has been added, or has become more severe.
    pub news: Vec<Slot>,
    /// Of a replay, whose host program is not the user's: the name of the kernel's file.
    pub replayed_source: Option<String>,
    /// The probes mark the calls of findings in a trace.
    pub is_traced: bool,
}

pub fn positions(stack: &[Frame]) -> Vec<FramePosition> {
    let position = |frame: &Frame| match frame.line {
        Some(line) => (frame.file.clone(), Some(line.into())),
        None => (frame.module.clone(), frame.offset),
    };
    stack.iter().take(TELLING_FRAMES).map(position).collect()
}

/// None for a suspected fault that nothing has confirmed.
fn severity(class: FaultClass, answer: Option<Answer>, fate: Fate) -> Option<Severity> {
    let accepted = answer.is_some_and(|answer| !answer.refused) && fate == Fate::Open;
    let failed = answer.is_some_and(|answer| answer.refused) || fate != Fate::Open;
    match class {
        FaultClass::Forbidden if accepted => Some(Severity::Warning),
        FaultClass::Wrong | FaultClass::Forbidden => Some(Severity::Error),
        FaultClass::Suspect => failed.then_some(Severity::Error),
        FaultClass::Likely => Some(Severity::Warning),
        FaultClass::Blocking => (fate == Fate::NeverReturned).then_some(Severity::Warning),
        FaultClass::Harmless | FaultClass::Question => Some(Severity::Note),
    }
}

fn severity_at_once(draft: &Draft) -> Severity {
    severity(draft.class, None, Fate::Open).unwrap_or_default()
}

/// For a fault of the run as a whole, which has no place.
pub fn finding_of_run(fault: impl Into<Fault>) -> Finding {
    let draft = Draft::of_run(&fault.into());
    Triage::default().finding(&draft, severity_at_once(&draft))
}

const WORKS_HERE: &str =
    "the specification forbids this: this driver accepts it, and it may not work on others";

impl Triage {
    /// Holds a draft until it is answered or weighed.
    pub fn open(&mut self, key: Key, draft: Draft) {
        let entry = |draft| OpenDraft {
            draft,
            answer: None,
            slot: None,
            has_mattered: false,
        };
        self.entries
            .extend(habits::excuse(draft).map(|draft| (key, entry(draft))));
    }

    pub fn answer(&mut self, process: ProcessId, answer: Answer) {
        if let Some(entry) = self.entries.get_mut(&(process, answer.id)) {
            entry.answer = Some(answer);
            self.weigh((process, answer.id), Fate::Open);
        }
    }

    /// The process's entries that are findings of their own so far, each with its index.
    pub fn findings_of(&self, process: ProcessId) -> impl Iterator<Item = (FindingId, usize)> {
        let own = self.entries.iter().filter(move |(key, _)| key.0 == process);
        own.filter_map(|(key, entry)| {
            let slot = entry.slot.filter(|it| it.follower.is_none())?;
            Some((key.1, slot.finding))
        })
    }

    /// Enters the draft in the report if it deserves it by now, and returns its finding's index.
    pub fn weigh(&mut self, key: Key, fate: Fate) -> Option<usize> {
        let entry = self.entries.get_mut(&key)?;
        entry.has_mattered |= fate != Fate::Open;
        let status = entry.answer.and_then(|answer| answer.status);
        let class = entry.draft.class;
        let mut severity = severity(class, entry.answer, fate)?;
        let is_attempt = severity == Severity::Error
            && !entry.has_mattered
            && entry.answer.is_none_or(|answer| answer.refused)
            && attempts::is_attempt(&entry.draft);
        if is_attempt {
            severity = Severity::Warning;
        }
        let follows = entry.draft.follows;
        let simulated = entry.answer.is_some_and(|answer| answer.simulated);
        let (slot, is_new) = match entry.slot {
            Some(slot) => (slot, false),
            None => self.enter(key, severity)?,
        };
        let finding = &mut self.findings[slot.finding];
        let before = finding.severity;
        match slot.follower {
            Some(index) => {
                finding.followers[index].status = status;
                // A failure that the program seemed to expect has turned out to matter.
                if follows.is_some_and(|(_, is_cleanup)| !is_cleanup) {
                    finding.severity = Severity::Error;
                }
            }
            None => {
                // A finding that was shown before its answer came has only itself to agree with.
                let alone =
                    finding.status.is_none() && finding.count == 1 && finding.followers.is_empty();
                finding.severity = if alone && (before < Severity::Error || !is_attempt) {
                    severity
                } else {
                    severity.max(before)
                };
                if finding.status.is_none() || status.is_some_and(|it| !it.is_success()) {
                    (finding.status, finding.simulated) = (status, simulated);
                }
                let remark = self.remarks.remove(&key);
                let remark = remark.filter(|it| !finding.notes.contains(it));
                finding.notes.extend(remark);
                finding.notes.retain(|note| note != WORKS_HERE);
                if is_attempt || class == FaultClass::Question {
                    self.tentative.insert(slot.finding);
                } else if alone {
                    self.tentative.remove(&slot.finding);
                }
                if finding.severity == Severity::Warning {
                    finding.notes.retain(|note| note != attempts::UNUSED);
                    if self.tentative.contains(&slot.finding) {
                        finding.notes.push(attempts::UNUSED.into());
                    } else if class == FaultClass::Forbidden {
                        finding.notes.push(WORKS_HERE.into());
                    }
                }
            }
        }
        let is_graver = finding.severity > before;
        if finding.severity == Severity::Error {
            self.make_an_error(slot.finding);
        }
        if is_graver || is_new {
            let follower = slot.follower.filter(|_| is_new);
            self.news.push(Slot { follower, ..slot });
        }
        Some(slot.finding)
    }

    /// Finds the entry's place in the report, and says whether that is a new one.
    fn enter(&mut self, key: Key, severity: Severity) -> Option<(Slot, bool)> {
        let draft = self.entries.get(&key)?.draft.clone();
        let mut finding = self.finding(&draft, severity);
        finding.mark = self.is_traced.then(|| key.0.mark_of(key.1));
        let slot_of = |(root, _)| self.entries.get(&(key.0, root))?.slot;
        let (slot, is_new) = match draft.follows.and_then(slot_of) {
            Some(root) => self.enter_follower(root.finding, finding),
            None => self.enter_finding(draft.key, finding),
        };
        self.entries.get_mut(&key)?.slot = Some(slot);
        *self.count_at(slot) += 1;
        Some((slot, is_new))
    }

    fn enter_finding(&mut self, key: u64, mut finding: Finding) -> (Slot, bool) {
        let identity = Identity {
            rule: finding.rule.clone(),
            key,
            call: finding.call.clone(),
            positions: positions(&finding.stack),
        };
        let next = self.findings.len();
        let index = *self.by_identity.entry(identity).or_insert(next);
        if index == next {
            finding.count = 0;
            self.findings.push(finding);
        }
        (Slot::of(index), index == next)
    }

    fn enter_follower(&mut self, root: usize, finding: Finding) -> (Slot, bool) {
        let (call, stack) = (finding.call.unwrap_or_default(), finding.stack);
        let followers = &mut self.findings[root].followers;
        let is_same = |it: &Follower| it.call == call && positions(&it.stack) == positions(&stack);
        let known = followers.iter().position(is_same);
        let mut slot = Slot::of(root);
        slot.follower = known.or(Some(followers.len()));
        if known.is_none() {
            followers.push(Follower {
                call,
                status: None,
                message: finding.label,
                count: 0,
                stack,
            });
        }
        (slot, known.is_none())
    }

    fn count_at(&mut self, slot: Slot) -> &mut u64 {
        let finding = &mut self.findings[slot.finding];
        match slot.follower {
            Some(index) => &mut finding.followers[index].count,
            None => &mut finding.count,
        }
    }

    /// It is not entered.
    pub fn finding(&mut self, draft: &Draft, severity: Severity) -> Finding {
        match &self.replayed_source {
            None => finding::of_draft(&mut self.symbolizer, draft, severity),
            Some(source) => finding::of_replay(draft, severity, source),
        }
    }

    /// Adds a finding that is complete as it is.
    pub fn add(&mut self, draft: &Draft) {
        let Some(draft) = &habits::excuse(draft.clone()) else {
            return;
        };
        let finding = self.finding(draft, severity_at_once(draft));
        let (slot, is_new) = self.enter_finding(draft.key, finding);
        *self.count_at(slot) += 1;
        self.news.extend(is_new.then_some(slot));
    }

    /// Adds a finding about a launch, and then those that a replay of it has got, at the same place.
    pub fn add_with_causes(&mut self, draft: &Draft, causes: Vec<Finding>) {
        self.add(draft);
        let Finding {
            stack,
            through,
            call,
            ..
        } = self.finding(draft, Severity::Note);
        for cause in causes {
            let place = |it: &Finding| it.kernel.as_ref().map(|it| (it.name.clone(), it.line));
            if !self
                .findings
                .iter()
                .any(|it| it.rule == cause.rule && place(it) == place(&cause))
            {
                let mut cause = Finding {
                    stack: stack.clone(),
                    through: through.clone(),
                    call: call.clone(),
                    mark: None,
                    fingerprint: None,
                    ..cause
                };
                let own = cause
                    .excerpts
                    .iter_mut()
                    .filter(|it| it.origin.ends_with("kernel.cl"));
                own.for_each(|it| it.origin = clwhy_report::Excerpt::KERNEL_SOURCE.into());
                self.news.push(Slot::of(self.findings.len()));
                self.findings.push(cause);
            }
        }
    }

    /// The process is over: its drafts get their final counts, and are forgotten.
    pub fn close(&mut self, process: ProcessId, occurrences: impl Fn(FindingId) -> u64) {
        let mut keys = Vec::from_iter(self.entries.keys().copied().filter(|it| it.0 == process));
        keys.sort_by_key(|key| key.1.0);
        for &key in &keys {
            self.weigh(key, Fate::Open);
        }
        for key in keys {
            if let Some(slot) = self.entries.remove(&key).and_then(|it| it.slot) {
                // The first was counted when it was entered.
                let total = self.count_at(slot);
                *total = total.saturating_add(occurrences(key.1).saturating_sub(1));
            }
        }
    }
}

#[cfg(test)]
mod tests;
