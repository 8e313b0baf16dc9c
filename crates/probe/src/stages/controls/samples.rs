//! Saves one launch of each kind with its memory, for a profile to try changes on after the run.

use super::capture::LaunchCapture;
use super::commands::{flush_all, may_wait, note_foreign_waits};
use super::state;
use crate::runtime::driver::{Commands, ContextDriver};
use crate::runtime::own_time::OwnWork;
use crate::runtime::{CallInProgress, consult};
use clwhy_api::{CallId, Functions, Handle, Words};
use clwhy_channel::trace::pointee::is_command;
use clwhy_channel::trace::size_class;
use clwhy_model::{Check, controls, in_kernel, lock, tracing};
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};

const MOST_KINDS: usize = 1 << 14;
/// Saving may take this long, and half of the time that has passed.
const ALLOWANCE: Duration = Duration::from_secs(2);
/// For the commands before a launch. One of them may be waiting for the host.
const PATIENCE: Duration = Duration::from_secs(5);

/// A kernel's identity, its group's size, and the class of its global size.
type LaunchKind = (u64, Option<[u64; 3]>, u32);

pub struct Sampling {
    start: Instant,
    spent: Duration,
    /// How often each has been launched. None once it has been dealt with.
    launches: FxHashMap<LaunchKind, Option<u64>>,
}

impl Default for Sampling {
    fn default() -> Self {
        Self {
            start: Instant::now(),
            spent: Duration::ZERO,
            launches: FxHashMap::default(),
        }
    }
}

impl Sampling {
    /// A kind that has to be passed over gets another chance each time that its count doubles.
    fn is_due(&mut self, kind: LaunchKind) -> bool {
        if self.launches.len() >= MOST_KINDS {
            return false;
        }
        let Some(count) = self.launches.entry(kind).or_insert(Some(0)) else {
            return false;
        };
        *count += 1;
        count.is_power_of_two() && self.spent < ALLOWANCE + self.start.elapsed() / 2
    }
}

/// Before the call goes on.
pub fn before(call: &CallInProgress, check: &Check, words: &Words) {
    note_foreign_waits(call);
    if matches!(
        call.id,
        CallId::clEnqueueNDRangeKernel | CallId::clEnqueueTask
    ) {
        consult(call, || take(call, check, words));
    }
    if is_command(call.id) {
        lock(&state().unflushed).insert(Handle(words[0]));
    }
}

fn take(call: &CallInProgress, check: &Check, words: &Words) -> Option<()> {
    let (identity, range) = tracing::launch(check)?;
    let kind = (identity, range.local, size_class(range.work_items()));
    let sampling = || lock(&state().sampling);
    sampling().is_due(kind).then_some(())?;
    let (queue, is_free) = controls::command_queue(check)?;
    (is_free && may_wait(call) && !in_kernel::launching(check, words)?.is_faulty).then_some(())?;
    sampling().launches.insert(kind, None);
    catch_up(call, check, words, queue)?;
    let (start, kernel) = (Instant::now(), in_kernel::kernel_name(check)?);
    let _own = OwnWork::begin();
    LaunchCapture::begin(call, check, words, (kernel, 1));
    sampling().spent += start.elapsed();
    Some(())
}

/// Waits for what the launch would wait for. That time is the program's.
fn catch_up(call: &CallInProgress, check: &Check, words: &Words, queue: Handle) -> Option<()> {
    let driver = ContextDriver::new(call.route, in_kernel::context_handle(check)?);
    let waits = Vec::from_iter(call.wait_list(words)?);
    // SAFETY: the model knows the queue and the events as live.
    let marker = Commands::new(&driver, queue, &waits).enqueue(|cl, queue, waits, event| unsafe {
        cl.clEnqueueMarkerWithWaitList(queue, waits, event)
    });
    flush_all(call);
    driver.flush(queue);
    marker
        .ok()?
        .ending_by(Instant::now() + PATIENCE)?
        .then_some(())
}
