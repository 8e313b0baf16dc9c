//! Records commands, their events, and the waits that show them to have ended.

use super::{command_buffers, create, insert, polls, waits};
use crate::Check;
use crate::rules::process::gap::Gap;
use crate::state::objects::{Detail, Event, Kernel, MemoryAccess, Queue, Ref};
use crate::state::order::{Callback, Command, Fence, UserEvent, VectorClock};
use crate::track::accesses::Enqueued;
use crate::track::{contents, holdings, host_memory, races};
use clwhy_api::constants::CL_RUNNING;
use clwhy_api::param::Meaning;
use clwhy_api::queries::CL_EVENT_COMMAND_EXECUTION_STATUS;
use clwhy_api::{Address, CallId, Handle, args};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[inline]
pub fn record(check: &Check, accesses: &[MemoryAccess], returned: Address) {
    use CallId::*;
    let event_out = check.argument(Meaning::EventOut);
    match check.id {
        clFinish | clWaitForEvents => {
            let awaited = check.awaited();
            waits::require_flushed(check, &awaited);
            awaited.observe_end();
        }
        clEnqueueBarrier | clEnqueueWaitForEvents => {
            command(check, accesses, Address::NULL, returned)
        }
        _ if let Some(out) = event_out => command(check, accesses, Address(out), returned),
        _ => {}
    }
}

/// Commands that call the program back, or that another API can wait for.
fn ends_unseen(check: &Check) -> bool {
    use CallId::*;
    match check.id {
        clEnqueueNativeKernel
        | clEnqueueReleaseGLObjects
        | clEnqueueReleaseEGLObjectsKHR
        | clEnqueueReleaseVA_APIMediaSurfacesINTEL
        | clEnqueueReleaseExternalMemObjectsKHR
        | clEnqueueSignalSemaphoresKHR => true,
        clEnqueueSVMFree => check.words[3] != 0,
        _ => false,
    }
}

/// Whether the call gives the driver a function of the program's, other than for an event.
#[inline]
pub fn may_call_back(check: &Check) -> bool {
    use CallId::*;
    match check.id {
        clSetMemObjectDestructorCallback
        | clSetContextDestructorCallback
        | clSetProgramReleaseCallback
        | clEnqueueNativeKernel => true,
        clEnqueueSVMFree => check.words[3] != 0,
        clBuildProgram => check.words[4] != 0,
        clLinkProgram => check.words[6] != 0,
        clCompileProgram => check.words[7] != 0,
        _ => false,
    }
}

/// Adds the command to its queue, and hands it to each subject that tracks commands.
#[inline(always)]
fn announce(
    check: &Check,
    (queue, kernel): (Ref<Queue>, Option<Ref<Kernel>>),
    accesses: &[MemoryAccess],
    (has_waited, fence, returned): (bool, Fence, Address),
) -> Command {
    let site = check.site();
    let name = kernel.map(|kernel| (&kernel.detail.facts.name, check.host.now()));
    let command = (queue.timeline).enqueue(site, &check.wait_list(), fence, name);
    command.note_thread(check.host.thread());
    if queue.timeline.has_run_out() {
        check.note_gap(Gap::Commands);
    }
    if !has_waited && !check.operands.waits.is_empty() {
        waits::note_wait_list(check, &queue, site);
    }
    let enqueued = Enqueued {
        command: &command,
        has_waited,
        queue,
        accesses,
        kernel,
        returned,
    };
    host_memory::enqueued(check, &enqueued);
    races::follow(check, &enqueued);
    holdings::enqueued(check, &enqueued);
    contents::follow(check, &enqueued);
    if queue.runs_in_caller {
        end_in_caller(&queue, &command);
    }
    command
}

#[cold]
fn end_in_caller(queue: &Queue, command: &Command) {
    queue.timeline.flush();
    command.observe_end();
}

/// A launch whose queue and kernel are known. The compiler leaves out what concerns other commands.
#[inline(never)]
pub fn launch(check: &Check, accesses: &[MemoryAccess]) {
    let call: args::clEnqueueNDRangeKernel = check.words.into();
    let (Some(queue), kernel @ Some(_)) = (check.queue(), check.kernel()) else {
        return command(check, accesses, call.event, Address::NULL);
    };
    let command = announce(
        check,
        (queue, kernel),
        accesses,
        (false, Fence::default(), Address::NULL),
    );
    if !call.event.is_null() {
        hand_out_event(check, call.event, Some(command));
    }
}

#[inline(never)]
fn command(check: &Check, accesses: &[MemoryAccess], event_out: Address, returned: Address) {
    let enqueue = |queue| {
        let has_waited = check.blocks();
        let command = announce(
            check,
            (queue, check.kernel()),
            accesses,
            (has_waited, fence(check), returned),
        );
        if check.id == CallId::clEnqueueCommandBufferKHR {
            command_buffers::enqueued(check, &command);
        }
        if has_waited {
            command
                .awaited()
                .inspect(|it| waits::require_flushed(check, it));
            command.observe_end();
        } else if ends_unseen(check) {
            command.clock().suppose_end();
        }
        command
    };
    let command = check.queue().map(enqueue);
    if !event_out.is_null() {
        hand_out_event(check, event_out, command);
    }
}

#[inline(never)]
fn hand_out_event(check: &Check, event_out: Address, command: Option<Command>) {
    if let Some(event) = check.host.word(event_out) {
        let clock = command.map_or_else(|| check.wait_list(), Command::into_clock);
        let detail = Detail::Event(Event::new(clock, None));
        let queue = check.subject().cloned();
        insert(check, Handle(event), queue, detail);
    }
}

#[inline]
fn fence(check: &Check) -> Fence {
    use CallId::*;
    let marker = matches!(check.id, clEnqueueMarker | clEnqueueMarkerWithWaitList);
    let barrier = matches!(
        check.id,
        clEnqueueBarrier | clEnqueueBarrierWithWaitList | clEnqueueWaitForEvents
    );
    let has_wait_list = || check.argument(Meaning::WaitCount).unwrap_or(0) as u32 != 0;
    Fence {
        waits_for_all: (marker || barrier) && !has_wait_list(),
        holds_back_later: barrier,
    }
}

pub fn user_event(check: &Check, handle: Handle) {
    let number = check.model.latest_user_event.fetch_add(1, Relaxed) + 1;
    let user_event = Arc::new(UserEvent::new(number, check.site()));
    check.model.callbacks.note_new(&user_event);
    let clock = VectorClock::of_user_event(user_event.clone());
    let event = Event::new(clock, Some(user_event));
    create(check, handle, Detail::Event(event));
}

fn user_event_of<'a>(check: &'a Check, event: Handle) -> Option<&'a Arc<UserEvent>> {
    check.get::<Event>(event)?.detail.user_event.as_ref()
}

/// The thread that it wakes may release the event before this call has returned.
pub fn before_user_event_set(check: &Check, call: args::clSetUserEventStatus) {
    if let Some(event) = user_event_of(check, call.event)
        && call.execution_status <= 0
    {
        event.is_being_set.store(true, Relaxed);
        check.host.note_user_event_set(event.number);
        if check.host.is_called_by_driver() {
            check.model.callbacks.note_completion(event, call.event.0);
        }
    }
}

pub fn user_event_set(check: &Check, call: args::clSetUserEventStatus) {
    if let Some(event) = user_event_of(check, call.event) {
        let setting = || (call.execution_status, check.site());
        event.setting.get_or_init(setting);
        races::retry_postponed(check);
    }
}

/// What an answer about an event tells of its command. Profiling info only exists after the end.
pub fn event_answer(check: &Check, query: u32, answer: Address) {
    let Some(event) = check.subject().and_then(|it| it.typed::<Event>()) else {
        return;
    };
    if query != CL_EVENT_COMMAND_EXECUTION_STATUS {
        if !answer.is_null() {
            event.clock.observe_end();
        }
    } else if let Some(status) = check.memory().uint(answer) {
        polls::polled(check, event, status as i32 <= 0);
        match status {
            // Then all before it have ended.
            CL_RUNNING => event.clock.suppose_end(),
            status if status as i32 <= 0 => event.clock.observe_end(),
            _ => {}
        }
    }
}

/// The callback may tell the program of the end at any time, even before this call returns.
pub fn callback(check: &Check, event: Ref<Event>) {
    event.object.lend();
    event.clock.suppose_end();
    check.model.callbacks.add(Callback {
        event: event.clock.clone(),
        command: event.object.born,
        site: check.site(),
        user_data: check.words[3],
    });
    waits::callback(check, event);
}
