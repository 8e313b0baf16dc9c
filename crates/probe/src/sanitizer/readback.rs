//! Fetches what a launch has left for the sanitizer, without making the program wait for the launch.
//!
//! A read follows each launch on its own queue. It is looked at once the program may have seen the
//! launch end, so a finding is out of the process before the program can act on a wrong result.

use super::calls::{Driver, Own, address};
use clwhy_api::CallId::*;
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
const POLL_INTERVAL: Duration = Duration::from_micros(200);

/// Gets the bytes, and the buffer that they were read from.
pub type Judge = Box<dyn FnOnce(&[u8], Own) + Send>;

pub struct Readback {
    launch: Own,
    read: Own,
    buffer: Own,
    /// The driver writes here until the read has ended.
    bytes: &'static mut [u8],
    judge: Judge,
}

impl Readback {
    /// Enqueues the read, after the launch and after `waits`.
    pub fn begin(
        driver: &Driver,
        queue: u64,
        launch: Own,
        (buffer, size): (Own, usize),
        waits: &[u64],
        judge: Judge,
    ) -> Option<Self> {
        let mut bytes = vec![0; size].into_boxed_slice();
        let leading = [
            queue,
            buffer.handle,
            0,
            0,
            size as u64,
            bytes.as_mut_ptr() as u64,
        ];
        let waits = [waits, &[launch.handle]].concat();
        let read = driver.enqueue(clEnqueueReadBuffer, &leading, &waits)?;
        Some(Self {
            launch,
            read,
            buffer,
            bytes: Box::leak(bytes),
            judge,
        })
    }

    /// If the read has not ended, its memory is left to it.
    fn conclude(self) {
        let Some(has_succeeded) = self.read.ending() else {
            return;
        };
        // SAFETY: it was leaked in `begin`, and the driver is done with it.
        let bytes = unsafe { Box::from_raw(self.bytes) };
        if has_succeeded {
            (self.judge)(&bytes, self.buffer);
        }
    }

    fn wait(&self, driver: &Driver) {
        driver.call(clWaitForEvents, &[1, address(&self.read.handle)]);
    }

    fn poll_until(&self, deadline: Instant) {
        while self.read.ending().is_none() && Instant::now() < deadline {
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

/// Those of one context.
#[derive(Default)]
pub struct Readbacks {
    queues: Mutex<FxHashMap<u64, Line>>,
    /// The user events that have no status yet. While there is one, any wait may be for ever.
    gates: Mutex<FxHashSet<u64>>,
}

#[derive(Default)]
struct Line {
    waiting: VecDeque<Readback>,
    in_order: bool,
    /// The program has not released the queue since, which would have flushed it.
    needs_flush: bool,
}

impl Readbacks {
    pub fn add(&self, queue: u64, in_order: bool, readback: Readback) {
        let mut queues = lock(&self.queues);
        let line = queues.entry(queue).or_default();
        (line.in_order, line.needs_flush) = (in_order, true);
        line.waiting.push_back(readback);
    }

    pub fn note_gate(&self, event: u64, is_closed: bool) {
        match is_closed {
            true => lock(&self.gates).insert(event),
            false => lock(&self.gates).remove(&event),
        };
    }

    pub fn has_gates(&self) -> bool {
        !lock(&self.gates).is_empty()
    }

    pub fn note_released(&self, queue: u64) {
        if let Some(line) = lock(&self.queues).get_mut(&queue) {
            line.needs_flush = false;
        }
    }

    pub fn holds(&self, event: u64) -> bool {
        let queues = lock(&self.queues);
        let mut all = queues.values().flat_map(|line| &line.waiting);
        all.any(|it| it.launch.handle == event)
    }

    /// The driver is not asked under the lock, since it may be waiting for a callback that wants it.
    fn take(&self, queue: u64) -> VecDeque<Readback> {
        let mut queues = lock(&self.queues);
        let line = queues.get_mut(&queue);
        line.map(|it| std::mem::take(&mut it.waiting))
            .unwrap_or_default()
    }

    fn put_back(&self, queue: u64, mut earlier: VecDeque<Readback>) {
        let mut queues = lock(&self.queues);
        let line = queues.entry(queue).or_default();
        earlier.append(&mut line.waiting);
        line.waiting = earlier;
    }

    fn busy_queues(&self) -> Vec<(u64, bool, bool)> {
        let queues = lock(&self.queues);
        let busy = queues.iter().filter(|(_, line)| !line.waiting.is_empty());
        busy.map(|(queue, line)| (*queue, line.in_order, line.needs_flush))
            .collect()
    }

    /// Concludes the oldest, as far as they are ready. A program that is far ahead of its device
    /// is held back a little, as drivers do too, so that its reports do not fill the memory.
    pub fn make_room(&self, driver: &Driver, queue: u64) {
        let mut waiting = self.take(queue);
        let is_full = |it: &&Readback| it.bytes.len() * waiting.len() > MOST_BYTES;
        if let Some(oldest) = waiting.front().filter(is_full)
            && !self.has_gates()
        {
            driver.call(clFlush, &[queue]);
            oldest.poll_until(Instant::now() + READ_PATIENCE);
        }
        while let Some(ready) = waiting.pop_front_if(|it| it.read.ending().is_some()) {
            ready.conclude();
        }
        self.put_back(queue, waiting);
    }

    /// For a call that is about to wait for all of them. One at a time, so that a later kernel
    /// that hangs or crashes does not take the findings of an earlier one with it.
    pub fn drain(&self, driver: &Driver, queue: u64) {
        for readback in self.take(queue) {
            readback.wait(driver);
            readback.conclude();
        }
    }

    /// Concludes those whose launch has ended.
    pub fn catch_up(&self, driver: &Driver) {
        for (queue, in_order, _) in self.busy_queues() {
            let (mut waiting, mut running) = (self.take(queue), VecDeque::new());
            while let Some(readback) = waiting.pop_front() {
                let has_ended = readback.launch.ending().is_some();
                match self.has_gates() {
                    _ if !has_ended => {}
                    true => readback.poll_until(Instant::now() + READ_PATIENCE),
                    false => readback.wait(driver),
                }
                if has_ended && readback.read.ending().is_some() {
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
    pub fn close(&self, driver: &Driver) {
        self.catch_up(driver);
        let deadline = Instant::now() + LAUNCH_PATIENCE;
        for (queue, _, needs_flush) in self.busy_queues() {
            let waits = !self.has_gates();
            if waits && needs_flush {
                driver.call(clFlush, &[queue]);
            }
            for readback in self.take(queue) {
                if waits {
                    readback.poll_until(deadline);
                }
                readback.conclude();
            }
        }
    }
}
