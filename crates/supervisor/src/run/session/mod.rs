//! Hands each event of a run to the parts that it concerns. Each part owns its own state.

mod closing;
mod messages;

use super::Event;
use super::builds::Builds;
use super::checkpoints::Checkpoints;
use super::completeness::Completeness;
use super::holdings::Holdings;
use super::kernels::{Admission, Instrumenter, Summary};
use super::presenter::Presenter;
use super::process::Process;
use super::sites::Sites;
use super::watch::{self, Watches};
use crate::controls::Controller;
use clwhy_channel::{ProcessId, verdict_on};
use clwhy_sys::signals::Exit;
use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Instant;

pub struct Session {
    pub program: i32,
    pub processes: BTreeMap<ProcessId, Process>,
    pub presenter: Presenter,
    pub builds: Builds,
    pub instrumenter: Instrumenter,
    pub admission: Admission,
    /// None without checks inside kernels.
    pub kernel_checks: Option<Summary>,
    pub controller: Controller,
    pub captures: Option<crate::capturing::Captures>,
    pub profiler: Option<crate::profiling::Profiler>,
    pub sites: Sites,
    pub checkpoints: Checkpoints,
    pub watches: Watches,
    pub holdings: Holdings,
    pub completeness: Completeness,
}

impl Session {
    /// Reports on the program until it has ended and all that it sent is dealt with.
    pub fn follow(&mut self, inbox: &Receiver<Event>) -> Exit {
        let (mut exit, mut drained) = (Exit::Code(crate::OWN_FAILURE.into()), false);
        let mut watched = Instant::now();
        while !(drained && self.builds.deferred.are_settled()) {
            match inbox.recv_timeout(self.presenter.patience().unwrap_or(watch::INTERVAL)) {
                Ok(Event::Attached(process)) => {
                    self.checkpoints.add(&process, self.program);
                    self.retire_finished();
                    self.processes.insert(process.id, *process);
                }
                Ok(Event::Message(request, message)) => self.receive(request, *message),
                Ok(Event::LookedUp(job)) => self.builds.deferred.finish(job),
                Ok(Event::Unreadable) => self.completeness.cut_messages += 1,
                Ok(Event::Unattached) => self.completeness.unattached += 1,
                Ok(Event::Exited(status, left)) => {
                    exit = status;
                    self.completeness.still_running.extend(left);
                }
                Ok(Event::Drained) => drained = true,
                Err(RecvTimeoutError::Timeout) => self.presenter.stop_waiting(),
                Err(RecvTimeoutError::Disconnected) => break,
            }
            self.settle_deferred(drained);
            if !drained && watched.elapsed() >= watch::INTERVAL {
                watched = Instant::now();
                for process in self.processes.values_mut() {
                    self.watches
                        .look_at(process, &self.admission, &mut self.presenter);
                }
            }
            self.presenter.show_due();
            let is_unsettled = |id| self.builds.deferred.concern(id);
            self.checkpoints
                .answer(self.processes.values(), is_unsettled, &mut self.presenter);
        }
        exit
    }

    fn settle_deferred(&mut self, program_has_ended: bool) {
        for (mut job, answer) in self.builds.deferred.take_ready(program_has_ended) {
            let (key, is_argument) = (job.key, job.is_argument());
            self.builds.has_met_unread_source |= is_argument && job.is_unread();
            if let Some(process) = self.processes.get_mut(&key.0)
                && let Some((fault, class)) = verdict_on(job.check)
            {
                let triage = &mut self.presenter.triage;
                process.wrong_arguments.extend(is_argument.then_some(key));
                triage.open(key, process.draft(&fault, class, Some(job.site)));
                answer.into_iter().for_each(|it| triage.answer(key.0, it));
            }
        }
    }
}
