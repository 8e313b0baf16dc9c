//! Checks the program's launches with instrumented kernels.
//!
//! The program's own programs and kernels go to the driver unchanged. The model knows what they
//! were built from and given, and [`launch`] then decides what runs.
//!
//! No lock that a callback needs is held across a call to the driver. The next stage is never
//! called from within `consult`, since an exception that a callback throws could not pass that.

mod arguments;
mod builds;
mod checkable;
mod comparison;
mod context;
mod copies;
mod downloads;
mod enqueue;
mod host_block;
mod instrumented;
mod launch;
mod on_copies;
mod padding;
mod pending;
mod preparations;
mod programs;
mod readback;
mod shadows;
mod shared_report;
mod spread;
mod summary;
mod watch;
mod writes;

use crate::os;
use crate::runtime::driver::ContextDriver;
use crate::runtime::{
    CallInProgress, Next, PerProcess, Process, Thread, attempt, consult, outcome_of,
};
use clwhy_api::CallId::{self, *};
use clwhy_api::param::Meaning;
use clwhy_api::queries::*;
use clwhy_api::{Address, Effect, Functions, Handle, Kind, Words};
use clwhy_channel::kernels::KernelChecks;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use clwhy_model::{Check, in_kernel, lock};
use context::ContextState;
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::Hash;
use std::sync::atomic::AtomicU16;
use std::sync::{Arc, Mutex};

/// Its tables are by handle.
#[derive(Default)]
pub struct Sanitizer {
    settings: KernelChecks,
    choices: super::choice::Choices,
    spread: spread::Spread,
    builds_begun: AtomicU16,
    contexts: Mutex<FxHashMap<Handle, Arc<ContextState>>>,
    programs: programs::Programs,
    /// What each kernel was last launched as. It is taken out while a launch sets its arguments.
    instances: Mutex<FxHashMap<Handle, builds::Instance>>,
    buffers: Mutex<FxHashMap<Handle, padding::PaddedView>>,
    /// A hash of each message that the summary has been sent.
    told: Mutex<FxHashSet<u64>>,
}

static SANITIZER: PerProcess<Sanitizer> = PerProcess::new();

/// Returns the calls that must stay off the fast paths, for it or the model to see them.
pub fn start(checks: Option<&KernelChecks>) -> &'static [CallId] {
    SANITIZER.set(checks.map(|it| Sanitizer {
        settings: it.clone(),
        ..Sanitizer::default()
    }));
    let seen = &[clGetMemObjectInfo, clGetContextInfo, clGetEventInfo];
    checks.map_or(&[], |_| seen)
}

/// One call on its way through the sanitizer.
#[derive(Clone, Copy)]
struct Stage<'a> {
    call: &'a CallInProgress<'a>,
    check: &'a Check<'a>,
    words: &'a Words,
    process: &'static Process,
    sanitizer: &'static Sanitizer,
    context: &'a Arc<ContextState>,
}

pub fn perform(call: &CallInProgress, check: &Check, words: &Words, next: Next) -> u64 {
    let process = call.thread.process;
    let Some((sanitizer, context)) = consult(call, || {
        let (sanitizer, handle) = (SANITIZER.get()?, in_kernel::context_handle(check)?);
        os::before_exit(abandon_launches);
        let mut contexts = lock(&sanitizer.contexts);
        let new = || Arc::new(ContextState::new(call.route, handle));
        let context = contexts.entry(handle).or_insert_with(new);
        Some((sanitizer, context.clone()))
    }) else {
        return next(words);
    };
    let stage = Stage {
        call,
        check,
        words,
        process,
        sanitizer,
        context: &context,
    };
    let returned = match call.id {
        clEnqueueNDRangeKernel | clEnqueueTask => launch::perform(stage, next),
        clCreateBuffer | clCreateBufferWithProperties => {
            let returned = padding::calls::create(stage, next);
            stage.run(|it| it.note_writes(returned));
            returned
        }
        clCreateSubBuffer => padding::calls::divide(stage, next),
        clEnqueueMigrateMemObjects => padding::calls::migrate(stage, next),
        id if id.spec().effect == Effect::Releases => stage.release(next),
        _ => {
            stage.run(Stage::precede);
            let returned = next(words);
            stage.run(|it| it.follow(returned));
            returned
        }
    };
    if let Some(place) = call
        .id
        .spec()
        .position(Meaning::EventOut)
        .filter(|it| words[*it] != 0)
    {
        stage.run(|it| it.note_event(Address(words[place]), returned));
    }
    returned
}

impl<'a> Stage<'a> {
    fn driver(self) -> &'a ContextDriver {
        &self.context.driver
    }

    /// Of a command.
    fn queue(self) -> Handle {
        Handle(self.words[0])
    }

    /// Of a launch.
    fn kernel(self) -> Handle {
        Handle(self.words[1])
    }

    /// None unless a launch of this number is watched.
    fn watch(self, number: u64) -> Option<&'static clwhy_channel::kernels::Watch> {
        self.sanitizer
            .settings
            .watch
            .as_ref()
            .filter(|it| it.launches.contains(&number))
    }

    /// As much of the array as can be read.
    fn words_at(self, array: u64, count: u32) -> impl Iterator<Item = u64> {
        self.check.memory().words(Address(array), count.into())
    }

    /// A panic in the work, or an earlier one, only ends the checks.
    fn try_to<R>(self, work: impl FnOnce(Self) -> Option<R>) -> Option<R> {
        consult(self.call, || work(self))
    }

    fn attempt<R>(self, work: impl FnOnce(Self) -> Result<R, Reason>) -> Result<R, Reason> {
        self.try_to(|it| Some(work(it)))
            .unwrap_or(Err(Reason::NoAnswer))
    }

    fn run(self, work: impl FnOnce(Self)) {
        attempt(self.call, || work(self));
    }

    fn is_accepted(self, returned: u64) -> bool {
        !outcome_of(self.call.id, self.words, returned).is_refusal(self.call.id)
    }

    /// For a command that was to leave its event in this variable.
    fn note_event(self, variable: Address, returned: u64) {
        let (driver, readbacks) = (self.driver(), &self.context.readbacks);
        if let Some(event) = self
            .check
            .memory()
            .word(variable)
            .filter(|_| self.is_accepted(returned))
        {
            readbacks.note_event(self.queue(), Handle(event), || {
                driver.retained_event(Handle(event))
            });
        }
    }

    fn precede(self) {
        let (driver, readbacks) = (&self.context.driver, &self.context.readbacks);
        let subject = Handle(self.words[0]);
        downloads::inspect(self);
        let ends_sharing = match self.call.id {
            clGetEventInfo => self.words[1] as u32 == CL_EVENT_REFERENCE_COUNT,
            id => matches!(
                id,
                clCreateUserEvent
                    | clSetEventCallback
                    | clSetMemObjectDestructorCallback
                    | clEnqueueNativeKernel
                    | clEnqueueCommandBufferKHR
            ),
        };
        if ends_sharing {
            readbacks.seal(driver, |_, _| true);
        }
        match (self.call.id, self.words[1] as u32) {
            (clSetUserEventStatus, _) if !self.check.found_error() => {
                readbacks.note_gate(subject, false)
            }
            (clSetEventCallback, _) => {
                self.context.note_callback();
                readbacks.watch(driver)
            }
            (clSetMemObjectDestructorCallback | clEnqueueNativeKernel, _) => {
                self.context.note_callback()
            }
            (clWaitForEvents, _) if !self.check.found_error() && !readbacks.has_gates() => {
                let events = self.words_at(self.words[1], self.words[0] as u32);
                readbacks.drain_up_to(driver, &Vec::from_iter(events.map(Handle)))
            }
            (clGetContextInfo, CL_CONTEXT_REFERENCE_COUNT)
            | (clGetEventInfo, CL_EVENT_REFERENCE_COUNT) => readbacks.catch_up(driver),
            _ if in_kernel::drains_its_queue(self.check) && !readbacks.has_gates() => {
                readbacks.drain(driver, subject)
            }
            _ if in_kernel::may_show_an_end(self.check) => readbacks.seal_queue(driver, subject),
            _ => {}
        }
    }

    fn follow(self, returned: u64) {
        if self.is_accepted(returned) {
            self.learn(returned);
        }
        if in_kernel::may_show_an_end(self.check) {
            self.context.readbacks.catch_up(self.driver());
        }
    }

    fn learn(self, returned: u64) {
        let (id, [subject, second, ..]) = (self.call.id, *self.words);
        let (subject, made) = (Handle(subject), Handle(returned));
        self.note_writes(returned);
        match (id.core(), second as u32) {
            (clCreateUserEvent, _) => self.context.readbacks.note_gate(made, true),
            (clSVMAlloc | clDeviceMemAllocINTEL, _) => {
                self.context.shadows.forget_storage(returned)
            }
            (clSVMFree | clMemBlockingFreeINTEL, _) => {
                self.context.shadows.forget_storage(second);
                self.context.writes.forget(second);
                self.sanitizer.spread.forget(second);
            }
            (clBuildProgram, _) => programs::read_included_files(self, subject),
            (clLinkProgram, _) => programs::read_included_files(self, made),
            (clGetMemObjectInfo, _) => padding::calls::correct_answer(self),
            (clGetContextInfo, CL_CONTEXT_REFERENCE_COUNT) => {
                self.correct_answer(|count| count.checked_sub(self.context.references()?))
            }
            (clGetEventInfo, CL_EVENT_REFERENCE_COUNT) if self.context.readbacks.holds(subject) => {
                self.correct_answer(|count| count.checked_sub(1))
            }
            (clCommandNDRangeKernelKHR, _) => launch::note_recorded(self),
            _ if id.spec().effect == Effect::Creates(Kind::Mem) => {
                padding::calls::note_view(self, made)
            }
            _ => {}
        }
    }

    fn note_writes(self, returned: u64) {
        if self.sanitizer.settings.checks.values {
            let all = in_kernel::writes(self.check, returned);
            all.into_iter()
                .for_each(|(storage, it)| self.context.writes.add(storage, it));
        }
    }

    /// For a query about one object, whose answer is a number that the driver has just given.
    fn correct_answer(self, correct: impl FnOnce(u64) -> Option<u64>) {
        let [subject, name, room, destination, ..] = *self.words;
        // SAFETY: the driver has just answered this question.
        let question = unsafe { self.driver().question(self.call.id, &[subject, name]) };
        let is_written = |size: &u64| destination != 0 && *size <= room.min(8);
        let Some(size) = question.size().ok().filter(is_written) else {
            return;
        };
        let mut word = [0; 8];
        // SAFETY: the driver has just written so many bytes there.
        let answer =
            unsafe { std::slice::from_raw_parts_mut(destination as *mut u8, size as usize) };
        word[..answer.len()].copy_from_slice(answer);
        if let Some(word) = correct(u64::from_le_bytes(word)) {
            answer.copy_from_slice(&word.to_le_bytes()[..size as usize]);
        }
    }

    /// The sanitizer lets go first, so that an object ends in the program's own call.
    fn release(self, next: Next) -> u64 {
        let parents = self.try_to(|it| Some(it.let_go())).unwrap_or_default();
        let returned = next(self.words);
        for parent in parents {
            let mut words = *self.words;
            words[0] = parent.0;
            next(&words);
        }
        returned
    }

    /// Returns the buffers that an ending sub-buffer has kept alive.
    fn let_go(self) -> Vec<Handle> {
        let (sanitizer, context) = (self.sanitizer, self.context);
        if self.call.id == CallId::clReleaseCommandQueue {
            context.readbacks.seal_queue(self.driver(), self.queue());
            context.readbacks.note_released(self.queue());
        }
        let mut parents = Vec::new();
        for (kind, handle) in in_kernel::ending_objects(self.check) {
            match kind {
                Kind::Kernel => drop(take(&sanitizer.instances, handle)),
                Kind::Program => drop(take(&sanitizer.programs, handle)),
                Kind::Queue => context.shadows.forget_queue(handle),
                Kind::Mem => {
                    context.shadows.forget_storage(handle.0);
                    context.writes.forget(handle.0);
                    sanitizer.spread.forget(handle.0);
                    parents.extend(take(&sanitizer.buffers, handle).and_then(|it| it.parent));
                }
                Kind::Context => {
                    take(&sanitizer.contexts, handle);
                    context.close();
                }
                _ => {}
            }
        }
        parents
    }
}

/// The caller drops it, and so releases what it owns, after the lock.
fn take<K: Eq + Hash, T>(table: &Mutex<FxHashMap<K, T>>, key: K) -> Option<T> {
    lock(table).remove(&key)
}

/// Gets the findings of launches that the program never waited for.
fn abandon_launches() {
    let process = Process::checking().filter(|_| !Thread::is_in_call());
    if let Some(sanitizer) = process.and(SANITIZER.get()) {
        let contexts: Vec<_> = lock(&sanitizer.contexts).values().cloned().collect();
        for context in &contexts {
            context.readbacks.close(&context.driver);
        }
    }
}
