//! One device's share of a stream.

use super::Job;
use super::lane::Lane;
use super::tuning::Tuning;
use crate::cl::{Batch, Event, Kernel, Queue};
use crate::error::{Error, Result};
use crate::layout::chunks;
use crate::memory::{Committed, lock};
use crate::signature::Signature;
use crate::window::{Window, kept_len};
use opencl3::command_queue::CommandQueue;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Below this, smaller windows would not help a full device.
const SMALLEST_WINDOW_BYTES: usize = 64 << 10;

/// A kernel, for one thread at a time to set its arguments and enqueue it.
pub struct Launcher<'a> {
    kernel: Kernel<'a>,
    /// Its latest run, if runs take turns.
    last: Option<Event>,
}

impl<'a> Launcher<'a> {
    pub fn new(kernel: Kernel<'a>) -> Self {
        Self { kernel, last: None }
    }
}

pub struct Worker<'a, 'k> {
    pub lanes: Vec<Lane>,
    launcher: &'a Mutex<Launcher<'k>>,
    signature: Signature,
    share: Range<usize>,
    /// The elements that each window keeps.
    step: usize,
    /// The number of the first window that no lane has taken.
    next: AtomicUsize,
}

impl<'a, 'k> Worker<'a, 'k> {
    /// Checks the share and takes all the memory for it: fewer lanes if need be, and then shorter ones.
    pub fn new(
        job: &Job,
        queue: &CommandQueue,
        launcher: &'a Mutex<Launcher<'k>>,
        share: Range<usize>,
    ) -> Result<Self> {
        let (queue, settings) = (Queue::share(queue)?, job.settings);
        let signature = Signature::new(&lock(launcher).kernel, &queue, job.args, settings.local)?;
        queue.finish()?;

        let sizes: Vec<_> = job.slices.iter().map(|(slice, _)| slice.size).collect();
        let size = sizes.iter().copied().fold(1, usize::max);
        let tuning = Tuning::new(job, share.len(), queue.device.shares_host_memory);
        let (mut wanted, limit) = (tuning.window_len, queue.device.max_allocation / size);
        let smallest = (SMALLEST_WINDOW_BYTES / size).max(1);
        loop {
            let step = kept_len(wanted, limit, settings.halo, job.len)?;
            let step = whole_groups(step, signature.local, settings.halo).min(share.len());
            for kept in chunks(share.clone(), step) {
                signature.check(job.args, &Window::around(kept, settings.halo, job.len).seen)?;
            }
            let len = job.len.min(step.saturating_add(2 * settings.halo));
            let open = || Lane::new(&queue, len, &sizes, tuning.is_staged);
            match open_lanes(tuning.lanes.min(share.len().div_ceil(step)), open) {
                Ok(lanes) => {
                    return Ok(Self {
                        lanes,
                        launcher,
                        signature,
                        share,
                        step,
                        next: AtomicUsize::new(0),
                    });
                }
                Err(Error::Exhausted(_)) if wanted.min(len) > smallest => {
                    wanted = wanted.min(len) / 2
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Takes windows until there is none left, or a lane has failed.
    ///
    /// # Safety
    /// The kernel and the slices must be as `Stream::run` asks, and no other thread may use the lane.
    pub unsafe fn work(&self, job: &Job, lane: &Lane) {
        let windows = std::iter::from_fn(|| {
            let number = self.next.fetch_add(1, Relaxed);
            let kept = chunks(self.share.clone(), self.step).nth(number)?;
            let is_sound = job.failure.get().is_none();
            is_sound.then(|| Window::around(kept, job.settings.halo, job.len))
        });
        let compute = |batch: &mut Batch, window: &Window, buffers: &[Committed]| {
            let (seen, is_cpu) = (&window.seen, lane.queue.device.is_cpu);
            let pass = is_cpu.then(|| job.gate.enter(seen.len()));
            let mut launcher = lock(self.launcher);
            let (kernel, after) = (&launcher.kernel, launcher.last.as_ref());
            let buffers = buffers.iter().map(|buffer| &**buffer);
            self.signature.bind(kernel, job.args, seen, buffers)?;
            // SAFETY: the caller vouches for the kernel, and the lane's buffers hold the window.
            unsafe { batch.launch(kernel, seen.len(), self.signature.local, after) }?;
            if job.takes_turns {
                // Another queue may only wait for a command that has been flushed.
                lane.queue.flush()?;
                launcher.last = batch.last();
            }
            drop(launcher);
            if pass.is_some() {
                batch.wait()?;
            }
            Ok(())
        };
        // SAFETY: shares and their windows keep no element twice.
        if let Err(error) = unsafe { lane.process(&job.slices, windows, compute) } {
            job.failure.get_or_init(|| error);
        }
    }
}

/// Shortens a step so that a window with its halo fills its last group.
fn whole_groups(step: usize, local: Option<usize>, halo: usize) -> usize {
    let excess = local.map_or(0, |local| step.saturating_add(2 * halo) % local);
    if excess < step { step - excess } else { step }
}

/// As many of `count` lanes as there is memory for, and at least one.
fn open_lanes(count: usize, open: impl Fn() -> Result<Lane>) -> Result<Vec<Lane>> {
    let mut lanes = vec![open()?];
    while lanes.len() < count {
        match open() {
            Ok(lane) => lanes.push(lane),
            // The driver and the kernel need some room too.
            Err(Error::Exhausted(_)) => {
                lanes.truncate(lanes.len().div_ceil(2));
                break;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(lanes)
}
