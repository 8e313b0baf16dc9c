//! Times commands: each gets an event, which is held until the command has ended.

use super::queues::{EventCalls, EventsToCollect};
use super::{ThreadRecorder, profiling, writer_of};
use crate::os;
use crate::runtime::{CallInProgress, Next, Thread, guarded, outcome_of};
use clwhy_api::Handle;
use clwhy_api::{CallId, Words};
use clwhy_channel::trace::{Timing, record, work_items};
use clwhy_model::host::CallOrigin;
use clwhy_model::tracing;
use clwhy_sys::clock::Clock;
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;

/// The last stage before the driver.
pub fn perform(call: &CallInProgress, words: &Words, next: Next) -> u64 {
    use CallId::*;
    let thread = call.thread;
    let writer = writer_of(thread);
    let Some(writer) = writer.filter(|it| it.recorder.settings.timing != Timing::Off) else {
        return next(words);
    };
    let queues = &writer.recorder.queues;
    let plan = &writer.recorder.plans[call.id as usize];
    if let Some(position) = plan.event {
        let is_skipped = queues.samples_any.load(Relaxed)
            && guarded(thread, || leaves_untimed(call, writer, words, position)) == Some(true);
        let returned = match is_skipped {
            true => next(words),
            false => enqueue(call, writer, words, position, next),
        };
        if plan.blocking.is_some_and(|it| words[it] as u32 != 0) {
            writer.due.set(Some(EventsToCollect::Oldest));
        }
        return returned;
    }
    match call.id {
        clReleaseMemObject
        | clReleaseCommandQueue
        | clReleaseContext
        | clReleaseCommandBufferKHR => {
            guarded(thread, || {
                queues.collect(writer, EventsToCollect::Oldest);
                if call.id == clReleaseCommandQueue {
                    queues.with(words[0], |it| {
                        it.references = it.references.saturating_sub(1)
                    });
                }
                if queues.watches_contexts.load(Relaxed) {
                    os::keeping_errno(|| queues.let_go_of_orphans(writer));
                }
            });
        }
        clRetainCommandQueue => _ = queues.with(words[0], |it| it.references += 1),
        clSetContextDestructorCallback => queues.watches_contexts.store(true, Relaxed),
        clFinish | clWaitForEvents => {
            let returned = next(words);
            let scope = match call.id {
                clFinish => EventsToCollect::Queue(words[0]),
                _ => EventsToCollect::Oldest,
            };
            writer.due.set(Some(scope));
            return returned;
        }
        _ => return profiling::perform(call, writer, words, next),
    }
    next(words)
}

fn enqueue(
    call: &CallInProgress,
    writer: &ThreadRecorder,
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
    if writer.recorder.follows_stages {
        guarded(thread, || writer.put(record::COMMAND, &[]));
    }
    let returned = next(&passed);
    if outcome_of(call.id, &passed, returned).is_refusal(call.id) {
        return returned;
    }
    let hold = || {
        let driver = EventCalls { writer, route };
        let Some(event) = thread.word(passed[position]).filter(|it| *it != 0) else {
            return;
        };
        if words[position] != 0 {
            driver.count(CallId::clRetainEvent, event);
        }
        let handle = match is_buffer {
            true => driver.queue(event),
            false => Some(words[0]),
        };
        let handle = handle.unwrap_or_default();
        // Before another thread can collect it.
        writer.put(record::COMMAND, &[event, handle]);
        queues.hold(driver, handle, event);
        // Registered this late, it runs before the handlers that shut the driver down.
        static AT_EXIT: Once = Once::new();
        AT_EXIT.call_once(|| os::on_exit(collect_at_exit));
    };
    thread.process.guard(hold);
    returned
}

fn collect_at_exit(_: i32) {
    if let Some(writer) = Thread::attached().and_then(writer_of)
        && !Thread::is_in_call()
    {
        let queues = &writer.recorder.queues;
        guarded(writer.thread, || {
            if queues.are_loaders_open() {
                queues.collect(writer, EventsToCollect::Everything);
            }
        });
    }
}

/// It also makes the queue ready for the command, whose event has this position.
fn leaves_untimed(
    call: &CallInProgress,
    writer: &ThreadRecorder,
    words: &Words,
    event: usize,
) -> bool {
    let queues = &writer.recorder.queues;
    let Some((true, switch)) = queues.with(words[0], |it| (it.is_sampled, it.switch)) else {
        return false;
    };
    // While a queue profiles, an event that the program asks for is paid for anyway.
    let is_skipped = (words[event] == 0 || switch.is_some()) && skips(call, writer, words);
    if switch == Some(is_skipped) {
        profiling::switch(call, queues, words[0], !is_skipped);
    }
    is_skipped
}

/// Whether the sampler leaves this command untimed.
fn skips(call: &CallInProgress, writer: &ThreadRecorder, words: &Words) -> bool {
    let sizes_at = |list: u64, count: u64| {
        let size = |index: u64| call.thread.word(list.wrapping_add(index * 8));
        work_items([0, 1, 2].map(|it| (it < count).then(|| size(it)).flatten().unwrap_or(0)))
    };
    let plan = &writer.recorder.plans[call.id as usize];
    let (model, cache) = (&call.thread.process.model, &call.thread.cache);
    let kernel = || tracing::kernel_identity(model, cache, Handle(words[1])).unwrap_or(words[1]);
    let (kernel, size) = match (call.id, plan.size, plan.region) {
        (CallId::clEnqueueNDRangeKernel, ..) => (kernel(), sizes_at(words[4], words[2] & 3)),
        (CallId::clEnqueueTask, ..) => (kernel(), 1),
        (_, Some(size), _) => (0, words[size]),
        (_, _, region) => (0, region.map_or(0, |it| sizes_at(words[it], 3))),
    };
    os::keeping_errno(|| {
        let kind = (call.stack(), kernel, size.leading_zeros());
        let sampler = writer.sampler.try_borrow_mut();
        sampler.is_ok_and(|mut it| !it.takes(kind, Clock::Monotonic.ticks()))
    })
}
