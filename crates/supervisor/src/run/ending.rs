//! What a process was doing when it crashed or was stopped, from what it left in shared memory.

use super::builds::Builds;
use super::crash_spot::CrashSpot;
use super::kernels::Admission;
use super::last_calls::LastCall;
use super::printer::Printer;
use super::process::Process;
use super::watch::Watches;
use crate::triage::{Fate, Triage};
use clwhy_api::param::Meaning;
use clwhy_api::{CallId::*, Effect};
use clwhy_channel::Draft;
use clwhy_channel::shared::RecentCall;
use clwhy_model::rules::process::{crash::Crash, stopped::Stopped};
use clwhy_model::{Fault, Site};
use clwhy_report::{Finding, Frame, Related, Severity};
use clwhy_sys::signals::{self, Exit};

const CALLS_SHOWN: usize = 8;
const THREADS_SHOWN: usize = 8;
const CRASHED_HERE: &str = "it crashed here";

pub struct BadEnd<'a> {
    process: &'a Process,
    signal: Option<i32>,
    /// Each thread's number and latest calls. Those in the middle of a call come first.
    threads: Vec<(u32, Vec<RecentCall>)>,
}

/// What else a run knows that may account for an ending.
pub struct RunFacts<'a> {
    pub admission: &'a Admission,
    pub builds: &'a Builds,
    pub watches: &'a Watches,
    pub waits_for_each: bool,
}

/// The processes that ended badly, and the ids of those that are still running.
///
/// A process notes its own crash, unless a handler of its own ends it. Beyond that only the program's
/// exit status is known. If that tells of a signal, the signal is put down to the program itself or
/// else to the latest of its children that did not exit in order.
pub fn of_all<'a>(
    processes: &[&'a Process],
    program: i32,
    exit: Exit,
) -> (Vec<BadEnd<'a>>, Vec<i32>) {
    let signal = exit.signal();
    let was_stopped = signal.is_some_and(|signal| !signals::is_crash(signal));
    let is_running = |process: &&Process| {
        process.pid != program
            && !was_stopped
            && !process.shared.has_exited()
            && process.shared.crash.signal().is_none()
            && clwhy_sys::process::is_alive(process.pid)
    };
    let (running, ended): (Vec<_>, Vec<_>) = processes.iter().copied().partition(is_running);

    let latest = |test: &dyn Fn(&Process) -> bool| ended.iter().rfind(|it| test(it));
    let itself = latest(&|it| it.pid == program && matches!(exit, Exit::Signal(_)));
    let noted = latest(&|it| signal.is_some() && it.shared.crash.signal() == signal);
    let abrupt = latest(&|it| !it.shared.has_exited());
    let blamed = itself.or(noted).or(abrupt).map(|process| process.id);
    let endings = ended.iter().filter_map(|process| {
        let inferred = signal.filter(|_| blamed == Some(process.id));
        let ending = BadEnd::new(process, process.shared.crash.signal().or(inferred));
        let was_abrupt = !process.shared.has_exited() || process.shared.has_exited_in_call();
        let cut_short = was_abrupt && ending.in_progress().next().is_some();
        let is_grave = ending.signal.map(|it| it != signals::BROKEN_PIPE);
        is_grave.unwrap_or(cut_short).then_some(ending)
    });
    (endings.collect(), running.iter().map(|it| it.pid).collect())
}

fn is_launch(call: &RecentCall) -> bool {
    matches!(call.call, clEnqueueNDRangeKernel | clEnqueueTask)
}

/// A refused call has done nothing, but it may have left a NULL or a variable unset.
fn may_do_harm_later(call: &RecentCall) -> bool {
    let effect = call.call.spec().effect;
    call.status.is_none_or(|it| it.is_success())
        || matches!(
            effect,
            Effect::Creates(_) | Effect::Pointer | Effect::Answers
        )
        || [clGetPlatformIDs, clGetDeviceIDs, clBuildProgram].contains(&call.call)
}

fn has_waited(call: &RecentCall) -> bool {
    let flag = call.call.spec().position(Meaning::Blocking);
    let blocking = flag.is_some_and(|it| call.words[it] as u32 != 0);
    (blocking || matches!(call.call, clFinish | clWaitForEvents)) && call.status.is_some()
}

/// Bindings query, retain and release so much that these would crowd out the launch at fault.
fn most_telling(calls: &[RecentCall]) -> Vec<(usize, &RecentCall)> {
    let is_routine = |call: &RecentCall| {
        let effect = call.call.spec().effect;
        call.has_succeeded()
            && matches!(effect, Effect::Answers | Effect::Retains | Effect::Releases)
    };
    let mut excess = calls.len().saturating_sub(CALLS_SHOWN);
    let mut kept = Vec::from_iter(calls.iter().enumerate());
    kept.retain(|(_, call)| {
        let is_left_out = excess > 0 && is_routine(call);
        excess -= usize::from(is_left_out);
        !is_left_out
    });
    kept.split_off(excess)
}

impl<'a> BadEnd<'a> {
    fn new(process: &'a Process, signal: Option<i32>) -> Self {
        let logs = process.shared.threads().iter();
        let mut threads = Vec::from_iter((1..).zip(logs.map(|log| log.recent())));
        threads.sort_by_key(|(_, calls)| calls.iter().all(|call| call.status.is_some()));
        Self {
            process,
            signal,
            threads,
        }
    }

    fn in_progress(&self) -> impl Iterator<Item = &RecentCall> {
        let calls = self.threads.iter().flat_map(|it| it.1.iter().rev());
        calls.filter(|call| call.status.is_none())
    }

    /// Each thread's calls since it last waited for the device.
    fn unawaited(&self) -> impl Iterator<Item = &RecentCall> {
        let threads = self.threads.iter();
        threads.flat_map(|(_, calls)| calls.iter().rev().take_while(|call| !has_waited(call)))
    }

    fn running_launch(&self) -> Option<Site> {
        let mut launches = self.unawaited().filter(|it| is_launch(it));
        let launch = launches.find(|it| it.has_succeeded())?;
        let (call, stack) = (launch.call, launch.stack?);
        Some(Site { call, stack })
    }

    /// The call that passed a binary, if it or the build right after it is in progress.
    fn loading_binary(&self) -> Option<Site> {
        let (_, calls) = self.threads.first()?;
        let is_load = |call: &RecentCall| call.call == clCreateProgramWithBinary;
        let load = match &calls[..] {
            [.., last] if last.status.is_some() => return None,
            [.., load] if is_load(load) => load,
            [.., load, last] if is_load(load) && last.call == clBuildProgram => load,
            _ => return None,
        };
        let (call, stack) = (load.call, load.stack.unwrap_or_default());
        Some(Site { call, stack })
    }

    /// The finding on a launch that had not ended and whose kernel overflows the driver's stack.
    fn stack_overflow(&self, triage: &mut Triage) -> Option<usize> {
        if !matches!(self.signal, None | Some(signals::SEGMENTATION_FAULT)) {
            return None;
        }
        let stacks = Vec::from_iter(self.unawaited().filter_map(|call| call.stack));
        let (id, site, fault) = self.process.launches.overflow(&stacks)?;
        triage.open((self.process.id, id), self.process.draft_at(site, fault));
        triage.weigh((self.process.id, id), Fate::Crashed)
    }

    fn last_calls(&self, triage: &mut Triage, builds: &Builds) -> Vec<clwhy_report::RecentCall> {
        let parameters = &|kernel: &str, index| builds.parameter(self.process.id, kernel, index);
        let mut last_calls = Vec::new();
        for (thread, calls) in self.threads.iter().take(THREADS_SHOWN) {
            for (index, call) in most_telling(calls) {
                let last = LastCall {
                    names: &self.process.shared.names,
                    parameters,
                    call,
                    later: &calls[index + 1..],
                };
                let located = triage.symbolizer.locate(&self.process.stack_of(call));
                last_calls.push(clwhy_report::RecentCall {
                    thread: *thread,
                    call: call.call.name().into(),
                    arguments: last.arguments(),
                    status: call.status,
                    place: located.stack.into_iter().next(),
                });
            }
        }
        last_calls
    }

    /// The finding that accounts for the ending: of a call in progress or, for a crash, of a recent
    /// call or a kernel argument. The ending confirms what was only suspected of those.
    fn cause(&self, triage: &mut Triage, watches: &Watches, crashed: bool) -> Option<usize> {
        let key = |call: &RecentCall| Some((self.process.id, call.finding?));
        let open = self.in_progress().filter_map(key);
        let mut causes =
            Vec::from_iter(open.filter_map(|it| triage.weigh(it, Fate::NeverReturned)));
        if crashed {
            let threads = self.threads.iter();
            let recent = threads
                .flat_map(|(_, calls)| calls.iter().rev().enumerate())
                .filter(|(age, call)| *age == 0 || may_do_harm_later(call))
                .filter_map(|(_, call)| key(call))
                .chain(self.process.wrong_arguments.iter().rev().copied());
            causes.extend(recent.filter_map(|key| triage.weigh(key, Fate::Crashed)));
            causes.extend(self.stack_overflow(triage));
        } else {
            causes.extend(watches.causes_of_hang(self.process, triage));
        }
        let is_grave = |index: &usize| triage.findings[*index].severity > Severity::Note;
        causes.into_iter().find(is_grave)
    }

    pub fn enter(self, triage: &mut Triage, run: &RunFacts) -> Epilogue {
        let (admission, waits_for_each) = (run.admission, run.waits_for_each);
        let exited = self.process.shared.has_exited_in_call();
        let crashed = exited || self.signal.is_some_and(signals::is_crash);
        let signal = self.signal.map(signals::name);
        let call = self.in_progress().next();
        let in_call = call.is_some();
        let running = self.running_launch().filter(|_| !waits_for_each);
        let cause = self.cause(triage, run.watches, crashed);
        let blame =
            || admission.blame(&self.process.instrumented, crashed || self.signal.is_none());
        let suspect = cause.is_none().then(blame).flatten();
        let spot = CrashSpot::of(self.process, triage);
        let mut facts = Vec::new();
        let (how, fault, severity): (_, Fault, _) = if crashed {
            let crash = Crash {
                signal,
                address: self.process.shared.crash.address(),
                is_in_own_code: spot.as_ref().is_some_and(|it| it.is_own),
                exited,
                in_call,
                binary: self.loading_binary(),
                suspect,
                in_awaited_launch: waits_for_each && call.is_some_and(is_launch),
                running,
            };
            facts.extend(crash.access());
            (crash.ending(), crash.into(), Severity::Error)
        } else {
            let stopped = Stopped {
                signal,
                in_call,
                running,
                suspect,
            };
            (stopped.ending(), stopped.into(), Severity::Note)
        };
        let stack = call.map(|call| self.process.stack_of(call));
        let draft = Draft {
            call: call.map(|call| call.call),
            stack: stack.unwrap_or_default(),
            ..self.process.draft(&fault, fault.class(), None)
        };
        let mut finding = Finding {
            last_calls: self.last_calls(triage, run.builds),
            ..triage.finding(&draft, severity)
        };
        let mut line = None;
        if let Some(CrashSpot { inside, users, .. }) = spot {
            finding.notes.extend(inside.clone());
            facts.extend(inside);
            line = users.filter(|it| !it.is_empty()).map(|stack| Related {
                message: CRASHED_HERE.into(),
                call: None,
                stack,
            });
        }
        let top = |stack: &[Frame]| stack.first().map(|it| (it.file.clone(), it.line));
        match line.clone() {
            Some(line) if !in_call => {
                finding.stack = line.stack;
                finding.notes.insert(0, line.message.clone());
                finding.label = Some(line.message);
            }
            // The driver has crashed below the call that is shown anyway.
            Some(it) if top(&it.stack) == top(&finding.stack) => line = None,
            line => finding.related.extend(line),
        }
        Epilogue {
            facts,
            line,
            finding,
            how,
            cause,
        }
    }
}

/// The last word on a process. It is shown after every other finding.
pub struct Epilogue {
    /// What is known of a crash, for the finding that accounts for it.
    facts: Vec<String>,
    line: Option<Related>,
    finding: Finding,
    how: String,
    cause: Option<usize>,
}

impl Epilogue {
    pub fn conclude(self, findings: &mut Vec<Finding>, printer: &mut Printer) {
        let (finding, facts, line) = (self.finding, self.facts, self.line);
        // A crash must not vanish into a suppressed finding.
        let is_shown = |index: &usize| printer.judged(findings, *index).is_some();
        let cause = self.cause.filter(is_shown);
        let Some(cause) = cause.map(|index| &mut findings[index]) else {
            findings.push(finding);
            let shown = printer.judged(findings, findings.len() - 1);
            return shown.iter().for_each(|it| printer.show_always(it));
        };
        let place = finding.call.as_ref().map(|call| format!("in {call}"));
        let place = place.as_deref().unwrap_or("afterwards");
        let consequence = format!("{} {place}, likely because of", self.how);
        printer.show_always(&Finding {
            rule: finding.rule,
            severity: Severity::Note,
            count: 1,
            message: format!("{consequence} the {} finding above", cause.rule),
            notes: facts.clone(),
            stack: line.iter().flat_map(|it| it.stack.clone()).collect(),
            last_calls: finding.last_calls.clone(),
            ..Finding::default()
        });
        if cause.last_calls.is_empty() {
            cause.notes.push(format!("{consequence} this"));
            cause.notes.extend(facts);
            cause.related.extend(line);
            cause.last_calls = finding.last_calls;
        }
    }
}
