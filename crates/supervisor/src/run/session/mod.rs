//! The state of a run, and what each event does to it.

mod closing;
mod messages;

use super::checkpoints::Checkpoints;
use super::doubts::Doubts;
use super::footprints::Questions;
use super::holdings::Holdings;
use super::kernels::{Admission, Instrumenter, Summary};
use super::printer::Printer;
use super::process::Process;
use super::sites::Sites;
use super::sources::Sources;
use super::suspicions::{Suspicion, Suspicions};
use super::{Event, signatures, startup, watch};
use crate::controls::Controller;
use crate::triage::{Fate, Key, Triage};
use clwhy_channel::{Answer, Draft, Message, verdict_on};
use clwhy_model::{Fault, Lapse};
use clwhy_report::Severity;
use clwhy_sys::signals::Exit;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// A finding waits this long for the driver's answer. The call may be one that hangs.
const ANSWER_PATIENCE: Duration = Duration::from_millis(500);

/// A failed attempt waits this long to be shown. Most programs use the result or give up at once,
/// and their finding is then shown as the error that it is.
const ATTEMPT_PATIENCE: Duration = Duration::from_millis(500);

pub struct Session {
    pub controller: Controller,
    program: i32,
    processes: BTreeMap<u64, Process>,
    triage: Triage,
    printer: Printer,
    doubts: Doubts,
    suspicions: Suspicions,
    front_end: signatures::Reader,
    sources: Sources,
    footprints: Questions,
    instrumenter: Instrumenter,
    /// With checks inside kernels.
    reach: Option<Summary>,
    admission: Admission,
    sites: Sites,
    checkpoints: Checkpoints,
    unanswered: VecDeque<(Instant, Key)>,
    /// Since when the news has waited for what comes of an attempt.
    attempted: Option<Instant>,
    doctor: startup::Consultation,
    holdings: Holdings,
    calls: u64,
    losses: u64,
    cut_messages: u64,
    had_context: bool,
    unattached: u64,
    background: Vec<i32>,
    lapses: BTreeSet<Lapse>,
}

impl Session {
    pub fn new(
        program: i32,
        printer: Printer,
        sites: Sites,
        reach: Option<Summary>,
        admission: Admission,
        events: Sender<Event>,
    ) -> Self {
        Self {
            controller: Controller::default(),
            program,
            processes: BTreeMap::new(),
            triage: Triage::default(),
            printer,
            doubts: Doubts::default(),
            suspicions: Suspicions::start(events.clone()),
            front_end: signatures::start(events),
            sources: Sources::default(),
            footprints: Questions::default(),
            instrumenter: Instrumenter::default(),
            reach,
            admission,
            sites,
            checkpoints: Checkpoints::default(),
            unanswered: VecDeque::new(),
            attempted: None,
            doctor: startup::Consultation::default(),
            holdings: Holdings::new(),
            calls: 0,
            losses: 0,
            cut_messages: 0,
            had_context: false,
            unattached: 0,
            background: Vec::new(),
            lapses: BTreeSet::new(),
        }
    }

    /// Reports on the program until it has ended and all that it sent is dealt with.
    pub fn follow(&mut self, inbox: &Receiver<Event>) -> Exit {
        let (mut exit, mut drained) = (Exit::Code(crate::OWN_FAILURE), false);
        let mut watched = Instant::now();
        while !(drained && self.doubts.are_settled() && self.suspicions.are_settled()) {
            let due = self
                .unanswered
                .front()
                .map(|(since, _)| ANSWER_PATIENCE.saturating_sub(since.elapsed()));
            match inbox.recv_timeout(due.unwrap_or(watch::INTERVAL)) {
                Ok(Event::Attached {
                    process,
                    pid,
                    shared,
                }) => {
                    self.checkpoints.open_tab(process, pid, self.program);
                    self.retire_finished();
                    let attached = Process::new(process, pid, shared, self.reach.is_some());
                    self.processes.insert(process.0, attached);
                }
                Ok(Event::Message(request, Message::Checkpoint(checkpoint))) => {
                    self.show_news();
                    self.checkpoints.ask(request, checkpoint)
                }
                Ok(Event::Message(request, message)) => self.receive(request, message),
                Ok(Event::Signatures(build, signatures)) => self.doubts.learn(build, signatures),
                Ok(Event::Settled(suspicion)) => self.judge(suspicion),
                Ok(Event::Unreadable) => self.cut_messages += 1,
                Ok(Event::Exited(status, left)) => (exit, self.background) = (status, left),
                Ok(Event::Unattached) => self.unattached += 1,
                Ok(Event::Drained) => drained = true,
                Err(RecvTimeoutError::Timeout) => {
                    _ = self
                        .unanswered
                        .pop_front()
                        .map(|(_, key)| self.triage.weigh(key, Fate::Open))
                }
                Err(RecvTimeoutError::Disconnected) => break,
            }
            self.settle_doubts(drained);
            if !drained && watched.elapsed() >= watch::INTERVAL {
                watched = Instant::now();
                for process in self.processes.values_mut() {
                    watch::look_at(
                        process,
                        &self.admission,
                        &mut self.triage,
                        &mut self.printer,
                    );
                }
            }
            if !self.awaits_an_attempt() {
                self.show_news();
            }
            self.printer.show_overdue(&self.triage.findings);
            self.checkpoints.answer(
                self.processes.values(),
                |id| self.doubts.concern(id) || self.suspicions.concern(id),
                &mut self.triage,
                &mut self.printer,
            );
        }
        exit
    }

    fn settle_doubts(&mut self, program_has_ended: bool) {
        for it in self.doubts.settle(program_has_ended) {
            let Some(process) = self.processes.get_mut(&it.process.0) else {
                continue;
            };
            process.confirmed.push((it.process, it.id));
            self.triage.open(
                (it.process, it.id),
                process.draft(&it.fault, it.class, Some(it.site)),
            );
            it.answer
                .into_iter()
                .for_each(|answer| self.triage.answer(it.process, answer));
        }
    }

    fn judge(&mut self, it: Suspicion) {
        self.suspicions.close(it.process);
        if let (Some(process), Some(class)) =
            (self.processes.get(&it.process.0), verdict_on(&it.fault))
        {
            let draft = process.draft(&it.fault, class, Some(it.site));
            self.triage.open((it.process, it.id), draft);
            self.triage.answer(it.process, Answer::accepted(it.id));
        }
    }

    /// A finding about the run as a whole.
    fn note(&mut self, fault: impl Into<Fault>) {
        self.triage.add(&Draft::of_run(&fault.into()));
    }

    fn awaits_an_attempt(&mut self) -> bool {
        let mut news = self.triage.news.iter();
        news.any(|it| self.triage.is_tentative(it.finding))
            && self.attempted.get_or_insert_with(Instant::now).elapsed() < ATTEMPT_PATIENCE
    }

    fn show_news(&mut self) {
        self.attempted = None;
        for slot in std::mem::take(&mut self.triage.news) {
            if self.triage.findings[slot.finding].severity > Severity::Note {
                self.doctor.advise(&mut self.triage.findings[slot.finding]);
            }
            self.printer.show(&self.triage.findings, slot);
        }
    }
}
