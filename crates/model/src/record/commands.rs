//! Records commands, their events, and the waits that show them to have ended.

use super::{command_buffers, create, insert, polls, waits};
use crate::rules::process::gap::Gap;
use crate::state::objects::{Accesses, Detail, Event, Kernel, MemoryAccess, Queue, Ref};
use crate::state::order::{Callback, Command, Fence, UserEvent, VectorClock};
use crate::track::accesses::{self, Enqueued};
use crate::track::{contents, holdings, host_memory, races};
use crate::{Check, Site};
use clwhy_api::constants::CL_RUNNING;
use clwhy_api::param::Meaning;
use clwhy_api::queries::CL_EVENT_COMMAND_EXECUTION_STATUS;
use clwhy_api::{Address, CallId, Handle, args};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub fn record(check: &Check, returned: Address) {
    use CallId::*;
    let event_out = check.argument(Meaning::EventOut);
    match check.id {
        clFinish | clWaitForEvents => {
            let awaited = check.awaited();
            waits::require_flushed(check, &awaited);
            awaited.observe_end();
        }
        clEnqueueBarrier | clEnqueueWaitForEvents => command(check, Address::NULL, returned),
        _ if let Some(out) = event_out => command(check, Address(out), returned),
        _ => {}
    }
}

/// Hands an accepted command to each subject that tracks commands, but for its contents.
#[inline(always)]
fn announce(check: &Check, enqueued: &Enqueued) {
    host_memory::enqueued(check, enqueued);
    races::follow(check, enqueued);
    holdings::enqueued(check, enqueued);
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

#[inline]
fn note_place(check: &Check, queue: &Queue, command: &Command) {
    command.note_thread(check.host.thread());
    if queue.timeline.has_run_out() {
        check.note_gap(Gap::Commands);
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

fn enqueue(check: &Check, queue: &Queue, site: Site, returned: Address) -> Command {
    let kernel = check.kernel();
    let name = kernel.map(|kernel| (&kernel.detail.facts.name, check.host.now()));
    let command = (queue.timeline).enqueue(site, &check.wait_list(), fence(check), name);
    note_place(check, queue, &command);
    if !check.blocks() {
        waits::note_wait_list(check, queue, site);
    }
    let mut accesses = Accesses::new();
    accesses::of(check, kernel, &mut accesses);
    let enqueued = Enqueued {
        command: &command,
        accesses: &accesses,
        kernel,
        returned,
    };
    announce(check, &enqueued);
    contents::follow(check, &enqueued);
    if check.id == CallId::clEnqueueCommandBufferKHR {
        command_buffers::enqueued(check, &command);
    }
    if check.blocks() {
        command
            .awaited()
            .inspect(|it| waits::require_flushed(check, it));
        command.observe_end();
    } else if ends_unseen(check) {
        command.clock().suppose_end();
    }
    command
}

fn command(check: &Check, event_out: Address, returned: Address) {
    let (site, queue) = (check.site(), check.queue());
    let command = queue.map(|queue| enqueue(check, &queue, site, returned));
    if !event_out.is_null() {
        hand_out_event(check, event_out, command);
    }
}

/// What [`record`] comes to for a launch whose accesses are known.
#[inline]
pub fn repeated_launch(
    check: &Check,
    accesses: &[MemoryAccess],
    follow_contents: impl FnOnce(&Enqueued, Ref<Kernel>),
) {
    let (site, Some(queue), Some(kernel)) = (check.site(), check.queue(), check.kernel()) else {
        return;
    };
    let name = Some((&kernel.detail.facts.name, check.host.now()));
    let command = (queue.timeline).enqueue(site, &check.wait_list(), Fence::default(), name);
    note_place(check, &queue, &command);
    if !check.operands.waits.is_empty() {
        waits::note_wait_list(check, &queue, site);
    }
    let enqueued = Enqueued {
        command: &command,
        accesses,
        kernel: Some(kernel),
        returned: Address::NULL,
    };
    announce(check, &enqueued);
    follow_contents(&enqueued, kernel);
    if let Some(event_out) = check.argument(Meaning::EventOut).filter(|it| *it != 0) {
        hand_out_event(check, Address(event_out), Some(command));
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
