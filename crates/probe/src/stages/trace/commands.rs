//! Times commands: each gets an event, which is held until the command has ended.
//!
//! Events are harvested in batches, after the program has waited or once many have piled up. They
//! are also harvested before anything that a held event could change, such as a release.

use super::profiling::{self, Asked};
use super::{Writer, items, sampler};
use crate::os;
use crate::runtime::{Active, CallInProgress, Next, Thread, forward, guarded, outcome_of};
use clwhy_api::queries::*;
use clwhy_api::{CallId, Words};
use clwhy_channel::trace::{Timing, record};
use clwhy_model::lock;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, Once};

const BATCH: usize = 256;

#[derive(Default)]
pub struct Queues {
    state: Mutex<State>,
    holds_events: AtomicBool,
    hides_any: AtomicBool,
    samples_any: AtomicBool,
    /// The program will notice when a context goes.
    watches_contexts: AtomicBool,
}

#[derive(Default)]
struct State {
    /// A released queue stays until its handle is reused, since its events can still be asked about.
    all: FxHashMap<u64, Queue>,
    /// Those that hold events.
    busy: Vec<u64>,
}

#[derive(Default)]
pub struct Queue {
    pub route: usize,
    pub profiles: bool,
    pub in_order: bool,
    pub is_sampled: bool,
    /// What the program asked for, if that was not profiling.
    pub asked: Option<Asked>,
    pub references: u32,
    /// Oldest first.
    events: Vec<u64>,
    harvest_at: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Queue(u64),
    /// On a queue that is not in order, this stops at the first command that has not ended.
    Oldest,
    Everything,
}

/// The probe's own calls about events and queues.
#[derive(Clone, Copy)]
pub struct Driver<'a> {
    pub thread: &'a Thread,
    pub route: usize,
}

impl Driver<'_> {
    /// An answer of up to 8 bytes.
    pub fn ask<T: Default>(self, call: CallId, object: u64, name: u32) -> Option<T> {
        let mut answer = T::default();
        let words = [
            object,
            name.into(),
            size_of::<T>() as u64,
            &raw mut answer as u64,
            0,
        ];
        let _restore = self.thread.activate(Active::PROBE);
        (forward(self.route, call, &words) as i32 == 0).then_some(answer)
    }

    /// A release can run a callback of the program's, whose calls must be seen.
    fn count(self, call: CallId, event: u64) {
        let _restore = self.thread.activate(Active::call(call, self.route));
        forward(self.route, call, &[event]);
    }

    /// None while the command has not ended.
    fn ending(self, event: u64) -> Option<i32> {
        let status = self.ask(
            CallId::clGetEventInfo,
            event,
            CL_EVENT_COMMAND_EXECUTION_STATUS,
        );
        Some(status.unwrap_or(0)).filter(|status| *status <= 0)
    }

    fn times(self, event: u64) -> Option<[u64; 5]> {
        let time = |name| self.ask::<u64>(CallId::clGetEventProfilingInfo, event, name);
        let (end, start) = (
            time(CL_PROFILING_COMMAND_END)?,
            time(CL_PROFILING_COMMAND_START)?,
        );
        let queued = time(CL_PROFILING_COMMAND_QUEUED)?;
        Some([
            event,
            0,
            queued,
            start.wrapping_sub(queued),
            end.wrapping_sub(start),
        ])
    }

    /// Records a command that seems to have ended, and lets go of its event. False if it has not.
    fn reap(self, writer: &Writer, event: u64) -> bool {
        match self.times(event) {
            Some(row) => writer.put(record::TIMES, &row),
            None => match self.ending(event) {
                Some(status) => writer.put(record::TIMES, &[event, u64::from(status as u32)]),
                None => return false,
            },
        }
        self.count(CallId::clReleaseEvent, event);
        true
    }
}

impl State {
    fn hold(&mut self, handle: u64, change: impl FnOnce(&mut Queue)) {
        let queue = self.all.entry(handle).or_default();
        let was_idle = queue.events.is_empty();
        change(queue);
        if was_idle && !queue.events.is_empty() {
            self.busy.push(handle);
        }
    }
}

impl Queues {
    pub fn with<R>(&self, handle: u64, look: impl FnOnce(&mut Queue) -> R) -> Option<R> {
        lock(&self.state).all.get_mut(&handle).map(look)
    }

    pub fn add(&self, handle: u64, describe: impl FnOnce(&mut Queue)) {
        let mut state = lock(&self.state);
        let queue = state.all.entry(handle).or_default();
        describe(queue);
        self.hides_any.fetch_or(queue.asked.is_some(), Relaxed);
        self.samples_any.fetch_or(queue.is_sampled, Relaxed);
    }

    pub fn hides_any(&self) -> bool {
        self.hides_any.load(Relaxed)
    }

    pub fn holds(&self, event: u64) -> bool {
        let state = lock(&self.state);
        (state.busy.iter()).any(|it| state.all[it].events.contains(&event))
    }

    /// The driver is asked with no lock held, since it may be running a callback that wants one.
    pub fn harvest(&self, thread: &Thread, scope: Scope) {
        if !self.holds_events.load(Relaxed) {
            return;
        }
        os::keeping_errno(|| match scope {
            Scope::Queue(handle) => self.harvest_queue(thread, handle, scope),
            _ => {
                let busy = lock(&self.state).busy.clone();
                (busy.into_iter()).for_each(|it| self.harvest_queue(thread, it, scope));
            }
        });
    }

    fn take_events(&self, handle: u64) -> Option<(Vec<u64>, usize, bool)> {
        let mut state = lock(&self.state);
        state.busy.retain(|it| *it != handle);
        self.holds_events.store(!state.busy.is_empty(), Relaxed);
        let queue = state.all.get_mut(&handle)?;
        Some((
            std::mem::take(&mut queue.events),
            queue.route,
            queue.in_order,
        ))
    }

    fn harvest_queue(&self, thread: &Thread, handle: u64, scope: Scope) {
        let (Some(writer), Some((mut events, route, in_order))) =
            (&thread.writer, self.take_events(handle))
        else {
            return;
        };
        let driver = Driver { thread, route };
        let has_ended = |event: &u64| driver.ending(*event).is_some();
        if in_order || scope == Scope::Oldest {
            let ended = match &events[..] {
                _ if !in_order => events.iter().take_while(|it| has_ended(it)).count(),
                [.., last] if has_ended(last) => events.len(),
                [first, _, ..] if has_ended(first) => events.partition_point(has_ended),
                _ => 0,
            };
            let reaped = events[..ended]
                .iter()
                .take_while(|it| driver.reap(writer, **it));
            let reaped = reaped.count();
            events.drain(..reaped);
        } else {
            events.retain(|it| !(has_ended(it) && driver.reap(writer, *it)));
        }
        let mut state = lock(&self.state);
        state.hold(handle, |queue| {
            // Doubling keeps the work linear where a device is far behind.
            queue.harvest_at = events.len() + events.len().max(BATCH);
            events.append(&mut queue.events);
            queue.events = events;
        });
        self.holds_events.store(!state.busy.is_empty(), Relaxed);
    }

    /// Events would keep a released queue's context alive, so their commands go without times.
    fn let_go_of_orphans(&self, thread: &Thread, writer: &Writer) {
        let busy = lock(&self.state).busy.clone();
        let is_orphan = |handle: &u64| self.with(*handle, |it| it.references) == Some(0);
        let orphans = busy.into_iter().filter(is_orphan);
        for (events, route, _) in orphans.filter_map(|it| self.take_events(it)) {
            for event in events {
                writer.put(record::TIMES, &[event, 0]);
                Driver { thread, route }.count(CallId::clReleaseEvent, event);
            }
        }
    }
}

/// The last stage before the driver.
pub fn perform(call: &CallInProgress, words: &Words, next: Next) -> u64 {
    use CallId::*;
    let thread = call.thread;
    let writer = thread.writer.as_ref();
    let Some(writer) = writer.filter(|it| it.recorder.settings.timing != Timing::Off) else {
        return next(words);
    };
    let (queues, plan) = (
        &writer.recorder.queues,
        &writer.recorder.plans[call.id as usize],
    );
    if let Some(position) = plan.event {
        // An event that the program asks for is paid for anyway.
        let is_skipped = words[position] == 0
            && queues.samples_any.load(Relaxed)
            && guarded(thread, || sampler::skips(call, writer, words)) == Some(true)
            && queues.with(words[0], |it| it.is_sampled) == Some(true);
        let returned = match is_skipped {
            true => next(words),
            false => enqueue(call, writer, words, position, next),
        };
        if plan.blocking.is_some_and(|it| words[it] as u32 != 0) {
            writer.due.set(Some(Scope::Oldest));
        }
        return returned;
    }
    match call.id {
        clReleaseMemObject
        | clReleaseCommandQueue
        | clReleaseContext
        | clReleaseCommandBufferKHR => {
            guarded(thread, || {
                queues.harvest(thread, Scope::Oldest);
                if call.id == clReleaseCommandQueue {
                    queues.with(words[0], |it| {
                        it.references = it.references.saturating_sub(1)
                    });
                }
                if queues.watches_contexts.load(Relaxed) {
                    os::keeping_errno(|| queues.let_go_of_orphans(thread, writer));
                }
            });
        }
        clRetainCommandQueue => _ = queues.with(words[0], |it| it.references += 1),
        clSetContextDestructorCallback => queues.watches_contexts.store(true, Relaxed),
        clFinish | clWaitForEvents => {
            let returned = next(words);
            let is_finish = call.id == clFinish;
            let scope = if is_finish {
                Scope::Queue(words[0])
            } else {
                Scope::Oldest
            };
            writer.due.set(Some(scope));
            return returned;
        }
        _ => return profiling::perform(call, queues, words, next),
    }
    next(words)
}

fn enqueue(
    call: &CallInProgress,
    writer: &Writer,
    words: &Words,
    position: usize,
    next: Next,
) -> u64 {
    let (thread, route, queues) = (call.thread, call.route, &writer.recorder.queues);
    let is_buffer = call.id == CallId::clEnqueueCommandBufferKHR;
    let (mut passed, mut own) = (*words, 0u64);
    if words[position] == 0 {
        passed[position] = &raw mut own as u64;
    }
    let returned = next(&passed);
    if outcome_of(call.id, &passed, returned).is_refusal(call.id) {
        return returned;
    }
    let hold = || {
        let driver = Driver { thread, route };
        let event = items::word_at(thread, passed[position]).filter(|it| *it != 0)?;
        if words[position] != 0 {
            driver.count(CallId::clRetainEvent, event);
        }
        let handle = match is_buffer {
            true => driver.ask(CallId::clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE),
            false => Some(words[0]),
        };
        let handle = handle.unwrap_or_default();
        // Before another thread can harvest it.
        writer.put(record::COMMAND, &[event, handle]);
        let mut is_held = false;
        lock(&queues.state).hold(handle, |queue| {
            is_held = queue.profiles;
            queue.events.extend(is_held.then_some(event));
            queues.holds_events.store(true, Relaxed);
            if queue.events.len() >= queue.harvest_at.max(BATCH) {
                writer.due.set(Some(Scope::Queue(handle)));
            }
        });
        if !is_held {
            writer.put(record::TIMES, &[event, 0]);
            driver.count(CallId::clReleaseEvent, event);
        }
        // Registered this late, it runs before the handlers that shut the driver down.
        static AT_EXIT: Once = Once::new();
        AT_EXIT.call_once(|| os::on_exit(harvest_at_exit));
        Some(())
    };
    os::keeping_errno(|| guarded(thread, hold));
    returned
}

extern "C" fn harvest_at_exit(_: i32, _: *mut std::ffi::c_void) {
    let Some(thread) = Thread::attached().filter(|_| !Thread::is_in_call()) else {
        return;
    };
    guarded(thread, || {
        let queues = &thread.writer.as_ref()?.recorder.queues;
        let state = lock(&queues.state);
        let routes: Vec<_> = state.busy.iter().map(|it| state.all[it].route).collect();
        drop(state);
        // The program may have closed the loader.
        let target = |route| crate::runtime::routes::target(route, CallId::clGetEventInfo) as u64;
        let is_loaded = routes
            .into_iter()
            .all(|it| os::extent_of(target(it)).is_some());
        is_loaded.then(|| queues.harvest(thread, Scope::Everything))
    });
}
