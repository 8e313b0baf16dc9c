//! Where each of a probe's messages goes.

use super::Session;
use crate::run::holdings::Census;
use crate::run::suspicions::Suspicion;
use crate::triage::Fate;
use clwhy_channel::{Message, Reply, Request};
use clwhy_kernel::FrontEnd;
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use clwhy_model::{Fault, Lapse};
use std::time::Instant;

impl Session {
    pub(super) fn receive(&mut self, request: Request, message: Message) {
        let Some(process) = self.processes.get_mut(&request.process.0) else {
            return;
        };
        match message {
            Message::Hello | Message::Surroundings(_) | Message::Checkpoint(_) => {}
            Message::Census { tallies, at_exit } => process.census = Census { tallies, at_exit },
            Message::Modules(modules) => process.update_modules(modules),
            Message::Found {
                id,
                site,
                class,
                fault,
            } => {
                self.triage
                    .open((process.id, id), process.draft(&fault, class, Some(site)));
                self.unanswered
                    .push_back((Instant::now(), (process.id, id)));
            }
            Message::Answered(answer) => {
                self.unanswered
                    .retain(|(_, key)| *key != (process.id, answer.id));
                self.doubts.answer(process.id, answer);
                self.triage.answer(process.id, answer);
            }
            Message::Remark { id, text } => _ = self.triage.remarks.insert((process.id, id), text),
            Message::Shortfall(fault) => {
                // It is harmless, and yet the user must know.
                let next = self.triage.findings.len();
                self.note(fault);
                if next < self.triage.findings.len() {
                    self.printer.show_even_a_note(&self.triage.findings, next);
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
                if !self
                    .front_end
                    .front_end()
                    .is_some_and(FrontEnd::is_runnable)
                {
                    self.lapses.insert(Lapse::Source);
                }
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
            Message::Variable { address } => {
                let variable = process.variable_at(address, &mut self.triage.places);
                request.reply(&Reply::Variable(variable), None);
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
                let index = self.triage.weigh((process.id, id), Fate::Open);
                self.show_news();
                self.printer.show_held(&self.triage.findings);
                let findings = &self.triage.findings;
                if index.is_some_and(|it| self.printer.judged(findings, it).is_none()) {
                    return request.reply(&Reply::Suppressed, None);
                }
                self.printer.note_break(debugged);
                request.reply(&Reply::Shown, None);
            }
            Message::Flush => {
                self.show_news();
                request.reply(&Reply::Shown, None);
            }
            Message::Site { site, slot } => {
                let fails = self.sites.add(process, &mut self.triage.places, site, slot);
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
            Message::Kernels(message) => self.instrumenter.ask(message, request),
            Message::Instrumented(message) => {
                if let Some((site, fault)) =
                    self.admission
                        .receive(&mut process.instrumented, message, request)
                {
                    let fault = Fault::from(fault);
                    self.triage
                        .add(&process.draft(&fault, fault.class(), Some(site)));
                }
            }
            Message::Launched(launched) => _ = self.reach.as_mut().map(|it| it.add(launched)),
            Message::Panicked(reason) => self.note(IncompleteCheck::Panic(reason)),
        }
    }
}
