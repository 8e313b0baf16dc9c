//! Fetches what a launch has left for the sanitizer, without making the program wait for the launch.
//!
//! A read follows each launch on its own queue. It is looked at once the program may have seen the
//! launch end, so a finding is out of the process before the program can act on a wrong result.

use super::readback::Readback;
use crate::runtime::driver::ContextDriver;
use clwhy_api::Handle;
use clwhy_model::lock;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::sync::Mutex;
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
}

#[derive(Default)]
struct QueueReads {
    waiting: VecDeque<Readback>,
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
        all.any(|it| it.follows_any(&[event]))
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
            let newest = waiting.iter().rev().take_while(|it| !it.is_watched());
            newest.for_each(|it| it.watch(driver));
            self.put_back(queue, waiting);
        }
    }

    /// For a call that is about to wait for all of them. One at a time, so that a later kernel
    /// that hangs or crashes does not take the findings of an earlier one with it.
    pub fn drain(&self, queue: Handle) {
        (self.take(queue).into_iter()).for_each(Readback::wait_and_conclude);
        lock(&self.queues).entry(queue).or_default().has_original = false;
    }

    /// The same, for a call that is about to wait for these events.
    pub fn drain_up_to(&self, events: &[Handle]) {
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
    pub fn catch_up(&self) {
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
        self.catch_up();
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
    }
}
