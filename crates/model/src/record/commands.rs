//! Records commands, their events, and the waits that show them to have ended.

use super::{create, insert};
use crate::Check;
use crate::objects::{Detail, Event, Kernel, Object, Queue};
use crate::order::{Ancestry, Fence, Gate, Launch};
use clwhy_api::param::Meaning;
use clwhy_api::{Address, CallId, Handle};
use std::sync::Arc;

impl Check<'_> {
    fn argument(&self, meaning: Meaning) -> Option<u64> {
        Some(self.words[self.id.spec().position(meaning)?])
    }

    pub(crate) fn queue(&self) -> Option<crate::objects::Ref<'_, Queue>> {
        self.subject()?.typed()
    }

    /// Whether the call returns only when commands have ended.
    pub(crate) fn blocks(&self) -> bool {
        matches!(self.id, CallId::clFinish | CallId::clWaitForEvents)
            || self
                .argument(Meaning::Blocking)
                .is_some_and(|word| word as u32 != 0)
    }

    fn wait_list(&self) -> Ancestry {
        let mut waits = Ancestry::default();
        let events = self
            .operands
            .waits
            .iter()
            .filter_map(Object::typed::<Event>);
        events.for_each(|event| waits.merge(&event.ancestry));
        waits
    }

    /// All that must end before the call's command can start, or before its wait is over.
    pub(crate) fn awaited(&self) -> Ancestry {
        let mut awaited = self.wait_list();
        match self.queue() {
            Some(queue) if self.id == CallId::clFinish => awaited = queue.timeline.everything(),
            Some(queue) => awaited.merge(&queue.timeline.next_waits_for()),
            None => {}
        }
        awaited
    }
}

pub fn record(check: &Check) {
    use CallId::*;
    let event_out = check.argument(Meaning::EventOut);
    match check.id {
        clFinish | clWaitForEvents => check.awaited().observe_end(),
        clEnqueueBarrier | clEnqueueWaitForEvents => command(check, Address::NULL),
        _ => event_out
            .into_iter()
            .for_each(|out| command(check, Address(out))),
    }
}

fn command(check: &Check, event_out: Address) {
    let launch = || {
        let kernel = check.operands.objects.get(1)?.typed::<Kernel>()?;
        Some(Launch {
            kernel: kernel.facts.name.clone(),
            site: check.site(),
        })
    };
    let waits = check.wait_list();
    let ancestry = match check.queue() {
        Some(queue) => queue.timeline.enqueue(&waits, fence(check), launch()),
        None => waits,
    };
    if check.blocks() {
        ancestry.observe_end();
    }
    if let Some(event) = check.host.word(event_out) {
        let detail = Detail::Event(Event {
            ancestry,
            gate: None,
        });
        insert(
            check,
            Handle(event),
            check.site(),
            check.subject().cloned(),
            detail,
        );
    }
}

fn fence(check: &Check) -> Fence {
    use CallId::*;
    let marker = matches!(check.id, clEnqueueMarker | clEnqueueMarkerWithWaitList);
    let barrier = matches!(
        check.id,
        clEnqueueBarrier | clEnqueueBarrierWithWaitList | clEnqueueWaitForEvents
    );
    let has_wait_list = || {
        check
            .argument(Meaning::WaitCount)
            .is_some_and(|n| n as u32 != 0)
    };
    Fence {
        waits_for_all: (marker || barrier) && !has_wait_list(),
        holds_back_later: barrier,
    }
}

pub fn user_event(check: &Check, handle: Handle) {
    check
        .model
        .user_events_exist
        .store(true, std::sync::atomic::Ordering::Relaxed);
    let gate = Arc::new(Gate {
        born: check.site(),
        setting: Default::default(),
    });
    let ancestry = Ancestry::of_gate(gate.clone());
    create(
        check,
        handle,
        Detail::Event(Event {
            ancestry,
            gate: Some(gate),
        }),
    );
}

/// An event that stands for a fence of OpenGL or EGL.
pub fn foreign_event(check: &Check, handle: Handle) {
    create(
        check,
        handle,
        Detail::Event(Event {
            ancestry: Ancestry::default(),
            gate: None,
        }),
    );
}
