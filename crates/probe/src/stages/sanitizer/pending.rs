//! Fetches what a launch has left for the sanitizer, without making the program wait for the launch.
//!
//! A read follows on the launch's own queue, at once or after others that share its report. It is
//! looked at once the program may have seen the launch end, so a finding is out of the process before the program can act on a wrong result.

use super::readback::{Readback, Spares};
use super::shared_report::SharedReport;
use crate::runtime::driver::{Commands, ContextDriver, Owned};
use clwhy_api::Handle;
use clwhy_model::lock;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// For a read whose launch has ended, but which another thread's command may have come before.
const READ_PATIENCE: Duration = Duration::from_secs(1);
/// For launches that the program has abandoned.
const LAUNCH_PATIENCE: Duration = Duration::from_secs(10);
const MOST_BYTES: usize = 32 << 20;

/// Those of one context.
#[derive(Default)]
pub struct PendingReadbacks {
    queues: Mutex<FxHashMap<Handle, QueueReads>>,
    /// The user events that have no status yet. While there is one, any wait may be for ever.
    gates: Mutex<FxHashSet<Handle>>,
    spare_shared: Spares,
}

#[derive(Default)]
struct QueueReads {
    waiting: VecDeque<Readback>,
    /// It takes the reports of further launches, and has no read yet.
    open: Option<SharedReport>,
    /// Since it last finished the queue, the program has seen a command end while later launches
    /// were due. A shared report would have it wait for those too.
    is_pipelined: bool,
    in_order: bool,
    /// The program has not released the queue since, which would have flushed it.
    needs_flush: bool,
    /// One of the program's own kernels may be running, and so be the cause of a crash or a hang.
    has_original: bool,
}

impl PendingReadbacks {
    pub fn add(&self, queue: Handle, in_order: bool, mut readback: Readback) {
        let mut queues = lock(&self.queues);
        let reads = queues.entry(queue).or_default();
        (reads.in_order, reads.needs_flush) = (in_order, true);
        readback.instrumented.take_if(|_| reads.has_original);
        reads.waiting.push_back(readback);
    }

    /// The open report of this in-order queue, with the start of a part of this size. The caller
    /// hands it back through [`Self::keep_open`].
    pub fn share(
        &self,
        driver: &ContextDriver,
        place @ [queue, _]: [Handle; 2],
        size: u64,
    ) -> Option<(SharedReport, u64)> {
        let open = match lock(&self.queues).entry(queue).or_default() {
            reads if reads.is_pipelined => return None,
            reads => reads.open.take(),
        };
        if let Some(open) = open {
            match open.room_for(size) {
                Some(start) => return Some((open, start)),
                None => self.read(driver, queue, open),
            }
        }
        self.make_room(driver, queue);
        let new = SharedReport::new(driver, place, &self.spare_shared)?;
        new.room_for(size).map(|start| (new, start))
    }

    pub fn keep_open(&self, driver: &ContextDriver, queue: Handle, report: SharedReport) {
        let of_another_thread = (lock(&self.queues).entry(queue).or_default().open).replace(report);
        of_another_thread
            .into_iter()
            .for_each(|it| self.read(driver, queue, it));
    }

    fn read(&self, driver: &ContextDriver, queue: Handle, report: SharedReport) {
        let (request, first_event) = report.close(driver, &self.spare_shared);
        if let Some(readback) =
            Readback::begin(Commands::new(driver, queue, &[]), first_event, request)
        {
            self.add(queue, true, readback);
        }
    }

    /// Begins the read of each open report that is `wanted`, given its queue.
    pub fn seal(&self, driver: &ContextDriver, wanted: impl Fn(Handle, &SharedReport) -> bool) {
        let mut queues = lock(&self.queues);
        let take = |(queue, reads): (&Handle, &mut QueueReads)| {
            Some((*queue, reads.open.take_if(|it| wanted(*queue, it))?))
        };
        let taken: Vec<_> = queues.iter_mut().filter_map(take).collect();
        drop(queues);
        (taken.into_iter()).for_each(|(queue, report)| self.read(driver, queue, report));
    }

    pub fn seal_queue(&self, driver: &ContextDriver, queue: Handle) {
        self.seal(driver, |it, _| it == queue);
    }

    /// The program has been given this event for a command of the queue.
    pub fn note_event(&self, queue: Handle, event: Handle, retain: impl FnOnce() -> Owned) {
        let with_open = |change: &mut dyn FnMut(&mut SharedReport) -> bool| {
            let mut queues = lock(&self.queues);
            queues
                .get_mut(&queue)
                .and_then(|it| it.open.as_mut())
                .is_some_and(change)
        };
        let is_first = with_open(&mut |it| {
            it.latest_event = event;
            it.first_event.is_none()
        });
        let mut own = is_first.then(|| Arc::new(retain()));
        if is_first {
            with_open(&mut |it| {
                it.first_event = it.first_event.take().or_else(|| own.take());
                true
            });
        }
    }

    /// Seals the reports of launches that the program may have seen end, through an event.
    fn seal_the_due(&self, driver: &ContextDriver) {
        let queues = lock(&self.queues);
        let first_event = |(queue, reads): (&Handle, &QueueReads)| {
            Some((*queue, reads.open.as_ref()?.first_event.clone()?))
        };
        let events: Vec<_> = queues.iter().filter_map(first_event).collect();
        drop(queues);
        for (queue, _) in events.iter().filter(|it| it.1.ending().is_some()) {
            self.seal_queue(driver, *queue);
            driver.flush(*queue);
            lock(&self.queues).entry(*queue).or_default().is_pipelined = true;
        }
    }

    pub fn note_original(&self, queue: Handle) {
        lock(&self.queues).entry(queue).or_default().has_original = true;
    }

    pub fn note_gate(&self, event: Handle, is_closed: bool) {
        match is_closed {
            true => lock(&self.gates).insert(event),
            false => lock(&self.gates).remove(&event),
        };
    }

    pub fn has_gates(&self) -> bool {
        !lock(&self.gates).is_empty()
    }

    pub fn note_released(&self, queue: Handle) {
        if let Some(reads) = lock(&self.queues).get_mut(&queue) {
            reads.needs_flush = false;
        }
    }

    pub fn holds(&self, event: Handle) -> bool {
        let queues = lock(&self.queues);
        let mut all = queues.values().flat_map(|reads| &reads.waiting);
        all.any(|it| it.holds(event))
    }

    /// The driver is not asked under the lock, since it may be waiting for a callback that wants it.
    fn take(&self, queue: Handle) -> VecDeque<Readback> {
        let mut queues = lock(&self.queues);
        let waiting = queues.get_mut(&queue).map(|it| &mut it.waiting);
        waiting.map(std::mem::take).unwrap_or_default()
    }

    fn put_back(&self, queue: Handle, mut earlier: VecDeque<Readback>) {
        let mut queues = lock(&self.queues);
        let reads = queues.entry(queue).or_default();
        earlier.append(&mut reads.waiting);
        reads.waiting = earlier;
    }

    fn busy_queues(&self) -> Vec<(Handle, bool, bool)> {
        let queues = lock(&self.queues);
        let busy = queues.iter().filter(|(_, reads)| !reads.waiting.is_empty());
        busy.map(|(queue, reads)| (*queue, reads.in_order, reads.needs_flush))
            .collect()
    }

    /// Concludes the oldest, as far as they are ready. A program that is far ahead of its device
    /// is held back a little, as drivers do too, so that its reports do not fill the memory.
    pub fn make_room(&self, driver: &ContextDriver, queue: Handle) {
        let mut waiting = self.take(queue);
        let is_full = |it: &&Readback| it.size() * waiting.len() > MOST_BYTES;
        if let Some(oldest) = waiting.front().filter(is_full)
            && !self.has_gates()
        {
            driver.flush(queue);
            oldest.poll_until(Instant::now() + READ_PATIENCE);
        }
        while let Some(ready) = waiting.pop_front_if(|it| it.has_ended()) {
            ready.conclude();
        }
        self.put_back(queue, waiting);
    }

    /// A program that waits by callbacks may make no further call before it acts on a result.
    pub fn watch(&self, driver: &ContextDriver) {
        for (queue, ..) in self.busy_queues() {
            let waiting = self.take(queue);
            let newest = waiting.iter().rev().take_while(|it| it.wants_watching());
            newest.for_each(|it| it.watch(driver));
            self.put_back(queue, waiting);
        }
    }

    /// For a call that is about to wait for all of them. One at a time, so that a later kernel
    /// that hangs or crashes does not take the findings of an earlier one with it.
    pub fn drain(&self, driver: &ContextDriver, queue: Handle) {
        self.seal_queue(driver, queue);
        (self.take(queue).into_iter()).for_each(Readback::wait_and_conclude);
        let mut queues = lock(&self.queues);
        let reads = queues.entry(queue).or_default();
        (reads.has_original, reads.is_pipelined) = (false, false);
    }

    /// The same, for a call that is about to wait for these events.
    pub fn drain_up_to(&self, driver: &ContextDriver, events: &[Handle]) {
        self.seal(driver, |_, it| events.contains(&it.latest_event));
        let busy = self.busy_queues().into_iter();
        for (queue, ..) in busy.filter(|(_, in_order, _)| *in_order) {
            let mut waiting = self.take(queue);
            let last = waiting.iter().rposition(|it| it.follows_any(events));
            let awaited = waiting.drain(..last.map_or(0, |last| last + 1));
            awaited.for_each(Readback::wait_and_conclude);
            self.put_back(queue, waiting);
        }
    }

    /// Concludes those whose launch has ended.
    pub fn catch_up(&self, driver: &ContextDriver) {
        self.seal_the_due(driver);
        for (queue, in_order, _) in self.busy_queues() {
            let (mut waiting, mut running) = (self.take(queue), VecDeque::new());
            while let Some(readback) = waiting.pop_front() {
                let has_ended = readback.is_due();
                match self.has_gates() {
                    _ if !has_ended => {}
                    true => readback.poll_until(Instant::now() + READ_PATIENCE),
                    false => readback.wait(),
                }
                if has_ended && readback.has_ended() {
                    readback.conclude();
                } else if in_order {
                    waiting.push_front(readback);
                    break;
                } else {
                    running.push_back(readback);
                }
            }
            self.put_back(queue, if in_order { waiting } else { running });
        }
    }

    /// The program is done with the context. What a user event may hold back is not waited for.
    pub fn close(&self, driver: &ContextDriver) {
        self.seal(driver, |_, _| true);
        self.catch_up(driver);
        let deadline = Instant::now() + LAUNCH_PATIENCE;
        for (queue, _, needs_flush) in self.busy_queues() {
            let waits = !self.has_gates();
            if waits && needs_flush {
                driver.flush(queue);
            }
            for readback in self.take(queue) {
                if waits {
                    readback.poll_until(deadline);
                } else if !readback.has_ended() {
                    readback.note_cancelled();
                }
                readback.conclude();
            }
        }
        let _spares = std::mem::take(&mut *lock(&self.spare_shared));
    }
}
