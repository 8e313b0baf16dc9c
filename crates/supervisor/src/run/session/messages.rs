//! Where each of a probe's messages goes.

use super::Session;
use clwhy_channel::{Draft, Message, Reply, Request};
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use clwhy_model::{DeferredCheck, Fault};

impl Session {
    pub(super) fn receive(&mut self, request: Request, message: Message) {
        if let Message::Checkpoint(checkpoint) = message {
            self.presenter.show_news();
            return self.checkpoints.ask(request, checkpoint);
        }
        if let Message::Unentered(name) = message {
            self.completeness.unentered.insert(name);
            return;
        }
        let Some(process) = self.processes.get_mut(&request.process) else {
            return;
        };
        let (sender, presenter, builds) = (process.id, &mut self.presenter, &mut self.builds);
        match message {
            Message::Hello
            | Message::Surroundings(_)
            | Message::Checkpoint(_)
            | Message::Unentered(_) => {}
            Message::Census { tallies, at_exit } => self.holdings.learn(sender, tallies, at_exit),
            Message::UnlessMoreCalls { calls, faults } => {
                self.holdings.hold_back(sender, calls, faults)
            }
            Message::Modules(modules) => process.update_modules(modules),
            Message::Found {
                id,
                site,
                class,
                fault,
            } => presenter.open((sender, id), process.draft(&fault, class, Some(site))),
            Message::Answered(answer) => {
                builds.deferred.answer(sender, answer);
                presenter.answer(sender, answer);
            }
            Message::Remark { id, text } => _ = presenter.triage.remarks.insert((sender, id), text),
            Message::Shortfall(fault) => presenter.announce(|it| it.add(&Draft::of_run(&fault))),
            Message::Deferred {
                id,
                site,
                check: DeferredCheck::Fault(Fault::KernelStack(launch)),
            } => {
                let source = |build| builds.source((sender, build));
                process.launches.note(id, site, *launch, source);
            }
            Message::Footprints { build } => builds.ask_footprints((sender, build), request),
            Message::Need { build } => builds.ask_need((sender, build), request),
            Message::Deferred { id, site, check } => builds.defer((sender, id), site, check),
            Message::Build {
                id,
                translation,
                compiler,
            } => builds.add((sender, id), translation, compiler),
            Message::Variable { address } => {
                let variable = process.variable_at(address, &mut presenter.triage.symbolizer);
                request.reply(&Reply::Variable(variable), None);
            }
            Message::Signature { build, kernel } => {
                builds.ask_signature((sender, build), kernel, request)
            }
            Message::Circumstances(circumstances) => presenter.doctor.learn(circumstances),
            Message::Break { id, debugged } => {
                request.reply(&presenter.break_at((sender, id), debugged), None);
            }
            Message::Flush => {
                presenter.show_news();
                request.reply(&Reply::Shown, None);
            }
            Message::Site { site, slot } => {
                let symbolizer = &mut presenter.triage.symbolizer;
                let fails = self.sites.add(process, symbolizer, site, slot);
                request.reply(&Reply::Fail(fails), None);
            }
            Message::Control(message) => {
                let source = |build| Some(builds.source((sender, build))?.translation.clone());
                let reply = self.controller.answer(message, source);
                request.reply(&Reply::Control(reply), None);
            }
            Message::Capture(message) if let Some(profiler) = &mut self.profiler => {
                request.reply(&Reply::Capture(profiler.answer(message)), None);
            }
            Message::Capture(message) => {
                let Some(captures) = &mut self.captures else {
                    return;
                };
                let (reply, divergence) = captures.answer(message, &presenter.triage.findings);
                if let Some(it) = divergence {
                    let (draft, causes) = (process.draft_at(it.site, it.fault), it.causes);
                    presenter.announce(|triage| triage.add_with_causes(&draft, causes));
                    captures.note_findings(presenter.triage.findings.len());
                }
                request.reply(&Reply::Capture(reply), None);
            }
            Message::Kernels(message) => self.instrumenter.ask(message, request),
            Message::Instrumented(message) => {
                let kernels = &mut process.instrumented;
                if let Some((site, fault)) = self.admission.receive(kernels, message, request) {
                    presenter.triage.add(&process.draft_at(site, fault));
                }
            }
            Message::Launched(launched) => {
                _ = self.kernel_checks.as_mut().map(|it| it.add(launched))
            }
            Message::Trail(trail) => presenter.show_trail(trail),
            Message::Panicked(reason) => presenter.note(IncompleteCheck::Panic(reason)),
        }
    }
}
