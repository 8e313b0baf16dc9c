//! The state of a run, and what each event does to it.

use super::checkpoints::Checkpoints;
use super::doubts::Doubts;
use super::footprints::{Launches, Questions};
use super::holdings::{Census, Holdings};
use super::kernels::{Summary, Workshop};
use super::linux::{self, Exit};
use super::printer::Printer;
use super::sites::Sites;
use super::sources::Sources;
use super::suspicions::{Suspicion, Suspicions};
use super::watch::{self, Watch};
use super::{Event, ending, signatures, silence, startup};
use crate::controls::Controller;
use crate::ledger::{Fate, Key, Ledger, Slot};
use clwhy_channel::board::RecentCall;
use clwhy_channel::{
    Answer, Draft, Message, Module, PlacedStack, ProcessId, Reply, Request, SharedBoard, Stack,
};
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use clwhy_model::{Fault, Site, Stance};
use clwhy_report::{Report, Severity};
use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsStr;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// A finding waits this long for the driver's answer. The call may be one that hangs.
const ANSWER_PATIENCE: Duration = Duration::from_millis(500);

/// A process that has made an OpenCL call.
pub struct Process {
    pub id: ProcessId,
    pub pid: i32,
    pub board: SharedBoard,
    pub modules: Vec<Module>,
    /// The findings whose doubts were confirmed, which the board knows nothing of.
    pub confirmed: Vec<Key>,
    pub watch: Watch,
    pub census: Census,
    pub launches: Launches,
    checks_kernels: bool,
}

impl Process {
    pub fn draft(&self, fault: &Fault, stance: Stance, site: Option<Site>) -> Draft {
        let mut draft = Draft::on_board(fault, stance, site, &self.board, &self.modules);
        if self.checks_kernels {
            draft.diagnosis.know_of_kernel_checks();
        }
        draft
    }

    pub fn stack_of(&self, call: &RecentCall) -> PlacedStack {
        let bare = || Stack {
            native: vec![call.return_address],
            script: Vec::new(),
        };
        let stack = call.stack.map_or_else(bare, |id| self.board.stack(id));
        stack.place(&self.modules)
    }
}

pub struct Session {
    pub controller: Controller,
    program: i32,
    processes: BTreeMap<u64, Process>,
    ledger: Ledger,
    printer: Printer,
    doubts: Doubts,
    suspicions: Suspicions,
    front_end: signatures::Reader,
    sources: Sources,
    footprints: Questions,
    workshop: Workshop,
    /// With checks inside kernels.
    reach: Option<Summary>,
    sites: Sites,
    checkpoints: Checkpoints,
    unanswered: VecDeque<(Instant, Key)>,
    doctor: startup::Consultation,
    holdings: Holdings,
    calls: u64,
    losses: u64,
    cut_messages: u64,
    had_context: bool,
}

impl Session {
    pub fn new(
        program: i32,
        printer: Printer,
        sites: Sites,
        reach: Option<Summary>,
        events: Sender<Event>,
    ) -> Self {
        Self {
            controller: Controller::default(),
            program,
            processes: BTreeMap::new(),
            ledger: Ledger::default(),
            printer,
            doubts: Doubts::default(),
            suspicions: Suspicions::start(events.clone()),
            front_end: signatures::start(events),
            sources: Sources::default(),
            footprints: Questions::default(),
            workshop: Workshop::default(),
            reach,
            sites,
            checkpoints: Checkpoints::default(),
            unanswered: VecDeque::new(),
            doctor: startup::Consultation::default(),
            holdings: Holdings::new(),
            calls: 0,
            losses: 0,
            cut_messages: 0,
            had_context: false,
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
                    board,
                }) => {
                    self.checkpoints.open_tab(process, pid, self.program);
                    self.retire_finished();
                    self.processes.insert(
                        process.0,
                        Process {
                            id: process,
                            pid,
                            board,
                            modules: Vec::new(),
                            confirmed: Vec::new(),
                            watch: Watch::default(),
                            census: Census::default(),
                            launches: Launches::default(),
                            checks_kernels: self.reach.is_some(),
                        },
                    );
                }
                Ok(Event::Message(request, Message::Checkpoint { expected })) => {
                    self.checkpoints.ask(request, expected)
                }
                Ok(Event::Message(request, message)) => self.receive(request, message),
                Ok(Event::Signatures(build, signatures)) => self.doubts.learn(build, signatures),
                Ok(Event::Settled(suspicion)) => self.judge(suspicion),
                Ok(Event::Unreadable) => self.cut_messages += 1,
                Ok(Event::Exited(status)) => exit = status,
                Ok(Event::Drained) => drained = true,
                Err(RecvTimeoutError::Timeout) => {
                    _ = self
                        .unanswered
                        .pop_front()
                        .map(|(_, key)| self.ledger.weigh(key, Fate::Open))
                }
                Err(RecvTimeoutError::Disconnected) => break,
            }
            self.settle_doubts(drained);
            if !drained && watched.elapsed() >= watch::INTERVAL {
                watched = Instant::now();
                for process in self.processes.values_mut() {
                    watch::look_at(process, &mut self.ledger, &mut self.printer);
                }
            }
            self.show_news();
            self.checkpoints.answer(
                self.processes.values(),
                |id| self.doubts.concern(id) || self.suspicions.concern(id),
                &self.ledger,
                &mut self.printer,
            );
        }
        exit
    }

    fn receive(&mut self, request: Request, message: Message) {
        let Some(process) = self.processes.get_mut(&request.process.0) else {
            return;
        };
        match message {
            Message::Hello | Message::Surroundings(_) | Message::Checkpoint { .. } => {}
            Message::Census { tallies, at_exit } => process.census = Census { tallies, at_exit },
            Message::Modules(modules) => {
                // Stacks may lead into modules that have been unloaded since.
                let earlier = std::mem::replace(&mut process.modules, modules);
                let unloaded: Vec<_> = earlier
                    .into_iter()
                    .filter(|it| !process.modules.contains(it))
                    .collect();
                process.modules.extend(unloaded);
            }
            Message::Found {
                id,
                site,
                stance,
                fault,
            } => {
                self.ledger
                    .open((process.id, id), process.draft(&fault, stance, Some(site)));
                self.unanswered
                    .push_back((Instant::now(), (process.id, id)));
            }
            Message::Answered(answer) => {
                self.unanswered
                    .retain(|(_, key)| *key != (process.id, answer.id));
                self.doubts.answer(process.id, answer);
                self.ledger.answer(process.id, answer);
            }
            Message::Remark { id, text } => _ = self.ledger.remarks.insert((process.id, id), text),
            Message::Shortfall(fault) => {
                // It is harmless, and yet the user must know.
                let next = self.ledger.findings.len();
                self.note(fault);
                if next < self.ledger.findings.len() {
                    self.printer.show_even_a_note(&self.ledger.findings, next);
                }
            }
            Message::Suspicion {
                id,
                site,
                fault: Fault::KernelStack(launch),
            } => {
                let source = |build| self.suspicions.source(process.id, build).cloned();
                process.launches.note(id, site, *launch, source);
            }
            Message::Footprints { build } => {
                self.footprints
                    .ask(self.suspicions.source(process.id, build), request);
            }
            Message::Suspicion { id, site, fault } => self.suspicions.add(Suspicion {
                process: process.id,
                id,
                site,
                fault,
            }),
            Message::Build { id, translation } => {
                let source = self.sources.add(translation);
                self.suspicions.note_build(process.id, id, source.clone());
                if self.front_end.add(((process.id, id), source)) {
                    self.doubts.expect((process.id, id));
                }
            }
            Message::Binary { build, digest } => {
                let source = self.suspicions.source(process.id, build);
                if let (Some(front_end), Some(source)) = (self.front_end.front_end(), source) {
                    front_end.note_binary(digest, &source.translation);
                }
            }
            Message::SourceOf { digest } => {
                let source = self
                    .front_end
                    .front_end()
                    .and_then(|it| it.source_of_binary(digest));
                request.reply(&Reply::Source(source), None);
            }
            Message::Doubt {
                id,
                site,
                build,
                doubt,
            } => self.doubts.add((process.id, build), id, site, doubt),
            Message::Signature { build, kernel } => {
                self.doubts.ask((process.id, build), kernel, request)
            }
            Message::Circumstances(circumstances) => self.doctor.learn(circumstances),
            Message::Break { id, debugged } => {
                let index = self.ledger.weigh((process.id, id), Fate::Open);
                self.show_news();
                let findings = &self.ledger.findings;
                if index.is_some_and(|it| self.printer.judged(findings, it).is_none()) {
                    return request.reply(&Reply::Suppressed, None);
                }
                self.printer.note_break(debugged);
                request.reply(&Reply::Shown, None);
            }
            Message::Site { site, slot } => {
                let fails = self.sites.add(process, &mut self.ledger.places, site, slot);
                request.reply(&Reply::Fail(fails), None);
            }
            Message::Control(message) => {
                let source = |build| {
                    Some(
                        self.suspicions
                            .source(process.id, build)?
                            .translation
                            .clone(),
                    )
                };
                request.reply(
                    &Reply::Control(self.controller.answer(message, source)),
                    None,
                );
            }
            Message::Kernels(message) => self.workshop.ask(message, request),
            Message::Launched(launched) => _ = self.reach.as_mut().map(|it| it.add(launched)),
            Message::Panicked(reason) => self.note(IncompleteCheck::Panic(reason)),
        }
    }

    fn settle_doubts(&mut self, program_has_ended: bool) {
        for it in self.doubts.settle(program_has_ended) {
            let Some(process) = self.processes.get_mut(&it.process.0) else {
                continue;
            };
            process.confirmed.push((it.process, it.id));
            self.ledger.open(
                (it.process, it.id),
                process.draft(&it.fault, it.stance, Some(it.site)),
            );
            it.answer
                .into_iter()
                .for_each(|answer| self.ledger.answer(it.process, answer));
        }
    }

    fn judge(&mut self, it: Suspicion) {
        self.suspicions.close(it.process);
        if let (Some(process), Some(stance)) =
            (self.processes.get(&it.process.0), it.fault.verdict())
        {
            let draft = process.draft(&it.fault, stance, Some(it.site));
            self.ledger.open((it.process, it.id), draft);
            self.ledger.answer(it.process, Answer::accepted(it.id));
        }
    }

    /// A finding about the run as a whole.
    fn note(&mut self, fault: impl Into<Fault>) {
        self.ledger.add(&Draft::of_run(&fault.into()));
    }

    fn show_news(&mut self) {
        for slot in std::mem::take(&mut self.ledger.news) {
            if self.ledger.findings[slot.finding].severity == Severity::Error {
                self.doctor.advise(&mut self.ledger.findings[slot.finding]);
            }
            self.printer.show(&self.ledger.findings, slot);
        }
    }

    /// A test suite starts thousands of processes, whose boards need not all stay mapped.
    fn retire_finished(&mut self) {
        let is_finished = |it: &Process| {
            it.board.has_exited()
                && !linux::is_alive(it.pid)
                && !self.doubts.concern(it.id)
                && !self.suspicions.concern(it.id)
        };
        // Messages of a process that has just ended may still be on their way.
        const GRACE: usize = 64;
        let older = self.processes.values().rev().skip(GRACE);
        let finished: Vec<_> = older.filter(|it| is_finished(it)).map(|it| it.id).collect();
        finished.into_iter().for_each(|id| self.retire(id, false));
    }

    fn retire(&mut self, id: ProcessId, has_failed: bool) {
        let Some(process) = self.processes.remove(&id.0) else {
            return;
        };
        self.holdings.close(&process, has_failed, &mut self.ledger);
        self.checkpoints.update(&process, &self.ledger);
        let board = process.board;
        self.ledger.close(id, |finding| board.occurrences(finding));
        self.sites.close(id, &board);
        if let Some(reach) = &mut self.reach {
            reach.add_launches(&board.launches);
        }
        self.doubts.forget(id);
        self.suspicions.forget(id);
        self.calls = self.calls.saturating_add(board.calls());
        self.losses = self.losses.saturating_add(board.losses());
        self.had_context |= board.has_had_context();
    }

    pub fn finish(mut self, exit: Exit, program: &OsStr) -> Report {
        for process in self.processes.values_mut() {
            watch::conclude(process, &mut self.ledger);
        }
        let processes: Vec<_> = self.processes.values().collect();
        let (endings, still_running) = ending::of_all(&processes, self.program, exit);
        let mut epilogues = Vec::new();
        for ending in endings {
            epilogues.push(ending.enter(&mut self.ledger, self.controller.controls.waits_for_each));
        }
        let ids: Vec<_> = self.processes.values().map(|process| process.id).collect();
        ids.into_iter()
            .for_each(|id| self.retire(id, exit.status() != 0));
        self.holdings.explain_kill(exit, &mut self.ledger);

        if self.calls == 0 {
            self.note(silence::likely_reason(program, exit));
        }
        if let Some(site) = self.sites.unreached() {
            self.note(IncompleteCheck::Unreached(site));
        }
        if let Some(warning) = self.reach.as_ref().and_then(Summary::warning) {
            self.note(warning);
        }
        // A signal cuts short whatever is being sent, and is reported itself.
        if exit.signal().is_none() {
            self.losses = self.losses.saturating_add(self.cut_messages);
        }
        if self.losses > 0 {
            self.note(IncompleteCheck::Lost(self.losses));
        }
        if still_running > 0 {
            self.note(IncompleteCheck::StillRunning(still_running));
        }
        self.weigh_missing_device(exit);
        self.show_news();
        for epilogue in epilogues {
            epilogue.conclude(&mut self.ledger.findings, &mut self.printer);
        }
        self.checkpoints
            .excuse(&self.ledger.findings, &mut self.printer);
        let report = Report {
            memory: self.holdings.memory,
            kernel_checks: self.reach.map(Summary::finish),
            ..Report::new(self.calls, self.ledger.findings)
        };
        self.sites.save(&report, exit);
        self.printer.summarize(report, exit.status() != 0)
    }

    /// Looking for a device in vain is harmless, unless the program never finds one and fails.
    fn weigh_missing_device(&mut self, exit: Exit) {
        if self.ledger.findings.iter().any(startup::is_injected) {
            return;
        }
        let missing = self
            .ledger
            .findings
            .iter()
            .rposition(startup::is_missing_device);
        let Some(index) = missing.filter(|_| !self.had_context) else {
            return;
        };
        self.doctor.advise(&mut self.ledger.findings[index]);
        if exit.status() != 0 {
            self.ledger.findings[index].severity = Severity::Error;
            self.ledger.news.push(Slot {
                finding: index,
                follower: None,
            });
        }
    }
}
