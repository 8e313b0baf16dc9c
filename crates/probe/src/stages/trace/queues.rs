//! The program's queues, and the events that are held to time their commands.
//!
//! Events are collected in batches, after the program has waited or once many have piled up. They
//! are also collected before anything that a held event could change, such as a release.

use super::ThreadRecorder;
use crate::os;
use crate::runtime::driver::DriverRoute;
use crate::runtime::{Active, forward, routes};
use clwhy_api::queries::*;
use clwhy_api::{CallId, Functions, Handle};
use clwhy_channel::trace::record;
use clwhy_model::lock;
use rustc_hash::FxHashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const BATCH: usize = 256;

#[derive(Default)]
pub struct TimedQueues {
    state: Mutex<QueueTable>,
    holds_events: AtomicBool,
    hides_any: AtomicBool,
    pub samples_any: AtomicBool,
    /// The program will notice when a context goes.
    pub watches_contexts: AtomicBool,
}

#[derive(Default)]
struct QueueTable {
    /// A released queue stays until its handle is reused, since its events can still be asked about.
    all: FxHashMap<u64, TimedQueue>,
    /// Those that hold events.
    busy: Vec<u64>,
}

#[derive(Default)]
pub struct TimedQueue {
    pub route: usize,
    pub profiles: bool,
    pub in_order: bool,
    pub is_sampled: bool,
    /// Whether profiling is on just now, if it is turned on only for the commands that are timed.
    pub switch: Option<bool>,
    /// What the program asked for, if that was not profiling.
    pub asked: Option<OriginalProperties>,
    pub references: u32,
    /// Oldest first.
    events: Vec<u64>,
    collect_at: usize,
}

/// How the program made a queue that it did not want profiled.
#[derive(Clone)]
pub enum OriginalProperties {
    Flags,
    /// With its closing zero; empty for NULL.
    List(Vec<u64>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum EventsToCollect {
    Queue(u64),
    /// On a queue that is not in order, this stops at the first command that has not ended.
    Oldest,
    Everything,
}

/// The probe's own calls about events that are live, or that the program has just passed.
#[derive(Clone, Copy)]
pub struct EventCalls<'a> {
    pub writer: &'a ThreadRecorder,
    pub route: usize,
}

impl EventCalls<'_> {
    fn driver(self) -> DriverRoute {
        DriverRoute {
            index: self.route,
            thread: Some(self.writer.thread),
        }
    }

    fn info<T: Copy + Default + Into<i128>>(self, event: u64, name: u32) -> Option<T> {
        // SAFETY: the event is as the type's description says.
        unsafe { self.driver().clGetEventInfo(Handle(event), name).number() }.ok()
    }

    pub fn queue(self, event: u64) -> Option<u64> {
        self.info(event, CL_EVENT_COMMAND_QUEUE)
    }

    pub fn time(self, event: u64, name: u32) -> Option<u64> {
        let driver = self.driver();
        // SAFETY: as in `info`.
        unsafe { driver.clGetEventProfilingInfo(Handle(event), name).number() }.ok()
    }

    /// A release can run a callback of the program's, whose calls must be seen.
    pub fn count(self, call: CallId, event: u64) {
        let _restore = self.writer.thread.activate(Active::call(call, self.route));
        forward(self.route, call, &[event]);
    }

    /// None while the command has not ended.
    fn ending(self, event: u64) -> Option<i32> {
        let status = self.info(event, CL_EVENT_COMMAND_EXECUTION_STATUS);
        Some(status.unwrap_or(0)).filter(|status| *status <= 0)
    }

    fn times(self, event: u64) -> Option<[u64; 5]> {
        let end = self.time(event, CL_PROFILING_COMMAND_END)?;
        let start = self.time(event, CL_PROFILING_COMMAND_START)?;
        let queued = self.time(event, CL_PROFILING_COMMAND_QUEUED)?;
        let (waited, ran) = (start.wrapping_sub(queued), end.wrapping_sub(start));
        Some([event, 0, queued, waited, ran])
    }

    /// Records a command that seems to have ended, and lets go of its event. False if it has not.
    fn record_and_release(self, event: u64) -> bool {
        match self.times(event) {
            Some(row) => self.writer.put(record::TIMES, &row),
            None => match self.ending(event) {
                Some(status) => {
                    (self.writer).put(record::TIMES, &[event, u64::from(status as u32)])
                }
                None => return false,
            },
        }
        self.count(CallId::clReleaseEvent, event);
        true
    }

    /// Its command goes without times.
    fn let_go(self, event: u64) {
        self.writer.put(record::TIMES, &[event, 0]);
        self.count(CallId::clReleaseEvent, event);
    }
}

impl QueueTable {
    fn hold(&mut self, handle: u64, change: impl FnOnce(&mut TimedQueue)) {
        let queue = self.all.entry(handle).or_default();
        let was_idle = queue.events.is_empty();
        change(queue);
        if was_idle && !queue.events.is_empty() {
            self.busy.push(handle);
        }
    }
}

impl TimedQueues {
    pub fn with<R>(&self, handle: u64, look: impl FnOnce(&mut TimedQueue) -> R) -> Option<R> {
        lock(&self.state).all.get_mut(&handle).map(look)
    }

    pub fn add(&self, handle: u64, describe: impl FnOnce(&mut TimedQueue)) {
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
    pub fn collect(&self, writer: &ThreadRecorder, scope: EventsToCollect) {
        if !self.holds_events.load(Relaxed) {
            return;
        }
        os::keeping_errno(|| match scope {
            EventsToCollect::Queue(handle) => self.collect_queue(writer, handle, scope),
            _ => {
                let busy = lock(&self.state).busy.clone();
                (busy.into_iter()).for_each(|it| self.collect_queue(writer, it, scope));
            }
        });
    }

    fn take_events(&self, handle: u64) -> Option<(Vec<u64>, usize, bool)> {
        let mut state = lock(&self.state);
        state.busy.retain(|it| *it != handle);
        self.holds_events.store(!state.busy.is_empty(), Relaxed);
        let queue = state.all.get_mut(&handle)?;
        let events = std::mem::take(&mut queue.events);
        Some((events, queue.route, queue.in_order))
    }

    fn collect_queue(&self, writer: &ThreadRecorder, handle: u64, scope: EventsToCollect) {
        let Some((mut events, route, in_order)) = self.take_events(handle) else {
            return;
        };
        let driver = EventCalls { writer, route };
        let has_ended = |event: &u64| driver.ending(*event).is_some();
        if in_order || scope == EventsToCollect::Oldest {
            let ended = match &events[..] {
                _ if !in_order => events.iter().take_while(|it| has_ended(it)).count(),
                [.., last] if has_ended(last) => events.len(),
                [first, _, ..] if has_ended(first) => events.partition_point(has_ended),
                _ => 0,
            };
            let recorded = events[..ended]
                .iter()
                .take_while(|it| driver.record_and_release(**it));
            let recorded = recorded.count();
            events.drain(..recorded);
        } else {
            events.retain(|it| !(has_ended(it) && driver.record_and_release(*it)));
        }
        let mut state = lock(&self.state);
        state.hold(handle, |queue| {
            // Doubling keeps the work linear where a device is far behind.
            queue.collect_at = events.len() + events.len().max(BATCH);
            events.append(&mut queue.events);
            queue.events = events;
        });
        self.holds_events.store(!state.busy.is_empty(), Relaxed);
    }

    /// Events would keep a released queue's context alive, so their commands go without times.
    pub fn let_go_of_orphans(&self, writer: &ThreadRecorder) {
        let busy = lock(&self.state).busy.clone();
        let is_orphan = |handle: &u64| self.with(*handle, |it| it.references) == Some(0);
        let orphans = busy.into_iter().filter(is_orphan);
        for (events, route, _) in orphans.filter_map(|it| self.take_events(it)) {
            let driver = EventCalls { writer, route };
            events.into_iter().for_each(|it| driver.let_go(it));
        }
    }

    /// Takes over a reference to the event of a command on this queue.
    pub fn hold(&self, driver: EventCalls, handle: u64, event: u64) {
        let mut is_held = false;
        lock(&self.state).hold(handle, |queue| {
            is_held = queue.profiles;
            queue.events.extend(is_held.then_some(event));
            self.holds_events.store(true, Relaxed);
            if queue.events.len() >= queue.collect_at.max(BATCH) {
                driver.writer.due.set(Some(EventsToCollect::Queue(handle)));
            }
        });
        if !is_held {
            driver.let_go(event);
        }
    }

    /// False if the program has closed a loader whose events are held.
    pub fn are_loaders_open(&self) -> bool {
        let state = lock(&self.state);
        let routes: Vec<_> = state.busy.iter().map(|it| state.all[it].route).collect();
        drop(state);
        let target = |route| routes::target(route, CallId::clGetEventInfo) as u64;
        (routes.into_iter()).all(|it| os::extent_of(target(it)).is_some())
    }
}
