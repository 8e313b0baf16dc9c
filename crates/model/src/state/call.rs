//! The call in progress: its arguments, the objects that they name, and what the driver answered.

use super::objects::{Context, Event, Kernel, Object, Queue, Ref, Typed};
use super::order::VectorClock;
use crate::lock;
use clwhy_api::constants::CL_QUEUE_PROFILING_ENABLE;
use clwhy_api::param::Meaning;
use clwhy_api::queries::*;
use clwhy_api::{Call, CallId, Handle, Kind, Status, Words};
use smallvec::SmallVec;
use std::sync::Arc;

/// What came back from the driver.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// The handle or pointer, for calls that return one.
    pub returned: u64,
    pub status: Option<Status>,
}

impl Outcome {
    #[inline(always)]
    pub fn is_refusal(self, call: CallId) -> bool {
        match self.status {
            Some(status) => !status.is_success(),
            None => call == CallId::clSVMAlloc && self.returned == 0,
        }
    }
}

/// The objects that are fit to use. One that is missing was reported, or is unknown to the model.
#[derive(Default)]
pub struct Operands {
    pub objects: SmallVec<[Arc<Object>; 4]>,
    pub waits: SmallVec<[Arc<Object>; 4]>,
}

pub struct Invocation<'a> {
    pub(crate) id: CallId,
    /// What the program called: not `id` while a command buffer's command is looked at.
    pub(crate) called: CallId,
    pub(crate) words: &'a Words,
    pub(crate) operands: Operands,
    pub(crate) refusal: Option<Outcome>,
}

impl<'a> Invocation<'a> {
    #[inline(always)]
    pub(crate) fn new(id: CallId, words: &'a Words) -> Self {
        Self {
            id,
            called: id,
            words,
            operands: Operands::default(),
            refusal: None,
        }
    }

    /// An extension's call comes as its core call, if it has one.
    pub(crate) fn call(&self) -> Call {
        Call::decode(self.id.core(), self.words)
    }

    /// For a `match` that names few calls, and that every call passes.
    #[inline(always)]
    pub(crate) fn call_in_line(&self) -> Call {
        Call::decode_in_line(self.id.core(), self.words)
    }

    pub(crate) fn refused(&self) -> bool {
        self.refusal.is_some()
    }

    /// The status that the driver refused the call with.
    pub(crate) fn status(&self) -> Option<Status> {
        self.refusal?.status
    }

    pub(crate) fn refused_with(&self, status: Status) -> bool {
        self.status() == Some(status)
    }

    /// What a refused call returned: `clLinkProgram` returns a program that holds the log.
    pub(crate) fn returned(&self) -> u64 {
        self.refusal.map_or(0, |outcome| outcome.returned)
    }

    #[inline(always)]
    pub(crate) fn get<T: Typed>(&self, handle: Handle) -> Option<Ref<'_, T>> {
        let mut objects = self.operands.objects.iter();
        objects.find(|object| object.handle == handle)?.typed()
    }

    /// The operands of one kind, but for those of the wait list.
    pub(crate) fn all<T: Typed + 'static>(&self) -> impl Iterator<Item = Ref<'_, T>> {
        self.operands.objects.iter().filter_map(Object::typed)
    }

    #[inline(always)]
    pub(crate) fn first<T: Typed>(&self) -> Option<Ref<'_, T>> {
        self.operands.objects.iter().find_map(Object::typed)
    }

    /// The object that the call is made on, such as its queue.
    #[inline(always)]
    pub(crate) fn subject(&self) -> Option<&Arc<Object>> {
        let first = self.operands.objects.first()?;
        match self.id {
            _ if first.handle.0 == self.words[0] => Some(first),
            // These begin with a list of queues, which the second may leave to the buffer.
            CallId::clCreateCommandBufferKHR | CallId::clEnqueueCommandBufferKHR => {
                match first.kind() {
                    Kind::Queue => Some(first),
                    _ => first.owner.as_ref(),
                }
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn context(&self) -> Option<Ref<'_, Context>> {
        let Operands { objects, waits } = &self.operands;
        objects.iter().chain(waits).find_map(Object::context)
    }

    #[inline(always)]
    pub(crate) fn argument(&self, meaning: Meaning) -> Option<u64> {
        Some(self.words[self.id.spec().position(meaning)?])
    }

    #[inline(always)]
    pub(crate) fn queue(&self) -> Option<Ref<'_, Queue>> {
        self.subject()?.typed()
    }

    /// Whether its queue has profiling on.
    pub(crate) fn is_timed(&self) -> bool {
        let flags = self.queue().and_then(|queue| *lock(&queue.flags));
        flags.is_some_and(|flags| flags & CL_QUEUE_PROFILING_ENABLE != 0)
    }

    /// Whether the call returns only when commands have ended.
    #[inline(always)]
    pub(crate) fn blocks(&self) -> bool {
        matches!(self.id, CallId::clFinish | CallId::clWaitForEvents)
            || matches!(self.argument(Meaning::Blocking), Some(word) if word as u32 != 0)
    }

    #[inline(always)]
    pub(crate) fn wait_list(&self) -> VectorClock {
        let mut waits = VectorClock::default();
        self.events().for_each(|event| waits.merge(&event.clock));
        waits
    }

    /// Those of its wait list.
    #[inline(always)]
    pub(crate) fn events(&self) -> impl Iterator<Item = Ref<'_, Event>> {
        self.operands.waits.iter().filter_map(Object::typed)
    }

    /// All that must end before the call's command can start, or before its wait is over.
    pub(crate) fn awaited(&self) -> VectorClock {
        let mut awaited = self.wait_list();
        let drains = matches!(self.id, CallId::clFinish | CallId::clReleaseCommandQueue);
        match self.queue() {
            Some(queue) if drains => awaited = queue.timeline.everything(),
            Some(queue) => awaited.merge(&queue.timeline.next_waits_for()),
            None => {}
        }
        awaited
    }

    /// The argument that the call table gives this name.
    pub(crate) fn named_argument(&self, name: &str) -> Option<u64> {
        let mut params = self.id.spec().params.iter();
        Some(self.words[params.position(|(it, _)| *it == name)?])
    }

    /// That of a launch.
    #[inline(always)]
    pub(crate) fn kernel(&self) -> Option<Ref<'_, Kernel>> {
        self.operands.objects.get(1)?.typed()
    }
}

#[inline]
pub fn tells_of_end(query: u32) -> bool {
    matches!(
        query,
        CL_EVENT_COMMAND_EXECUTION_STATUS | CL_PROFILING_COMMAND_QUEUED
            ..=CL_PROFILING_COMMAND_COMPLETE
    )
}
