//! Calls that are plainly in order, and so skip the rules unless the driver refuses them.
//!
//! Unlike a routine call, such a call has a [`Check`] and its stack, and is recorded in full.

use super::Check;
use super::repeat::Repeat;
use crate::objects::{Context, Object};
use crate::record::{self, commands, memory};
use crate::rules::memory::memory_flags::{self, DEVICE_ACCESS, HOST_ACCESS};
use crate::{Outcome, holdings};
use clwhy_api::param::Meaning;
use clwhy_api::{CallId, Effect, Handle, Kind, args};
use std::sync::Arc;

pub enum Shortcut {
    /// The subject has lost its reference already.
    Release,
    Buffer,
    Launch(Box<Repeat>),
}

impl Check<'_> {
    /// Takes the place of [`Self::before`] if it returns true.
    #[inline]
    pub fn take_shortcut(&mut self) -> bool {
        if self.model.inheritance.is_some() || self.model.host_memory.watches_each_call() {
            return false;
        }
        self.shortcut = match self.id {
            CallId::clEnqueueNDRangeKernel => self.repeated_launch(),
            CallId::clCreateBuffer => self.plain_buffer(self.words.into()),
            id if id.spec().effect == Effect::Releases => self.plain_release(),
            _ => None,
        };
        self.shortcut.is_some()
    }

    fn plain_buffer(&mut self, call: args::clCreateBuffer) -> Option<Shortcut> {
        let is_plain = call.host_ptr.is_null()
            && call.flags & !(DEVICE_ACCESS | HOST_ACCESS) == 0
            && memory_flags::check(call.flags).is_ok()
            && call.size as i64 > 0;
        is_plain.then_some(())?;
        let objects = &self.model.objects;
        let context = objects.with_live(self.cache, call.context, |it| it.ok().cloned())?;
        let mut devices = context.typed::<Context>()?.devices(self.host);
        let fits = devices.any(|it| call.size <= it.largest_allocation);
        drop(devices);
        fits.then(|| {
            self.operands.objects.push(context);
            Shortcut::Buffer
        })
    }

    fn plain_release(&mut self) -> Option<Shortcut> {
        let (objects, handle) = (&self.model.objects, Handle(self.words[0]));
        let meaning = self.id.spec().params[0].1;
        // Releasing a queue flushes it.
        let fits =
            |it: &Arc<Object>| meaning == Meaning::Object(it.kind()) && it.kind() != Kind::Queue;
        let object = objects.get_to_release(self.cache, handle).filter(fits)?;
        self.released = object.release(objects.latest_serial(), || self.host.stack());
        self.operands.objects.push(object);
        Some(Shortcut::Release)
    }

    #[inline]
    fn repeated_launch(&mut self) -> Option<Shortcut> {
        let mut repeat = self.recall_launch()?;
        std::mem::swap(&mut self.operands, &mut repeat.operands);
        let call: args::clEnqueueNDRangeKernel = self.words.into();
        if call.num_events_in_wait_list != 0 || !call.event_wait_list.is_null() {
            self.resolve_wait_list();
        }
        crate::host_memory::before_launch(self);
        Some(Shortcut::Launch(repeat))
    }

    /// Records a call that took a shortcut, and that the driver has accepted.
    #[inline]
    pub(super) fn end_shortcut(&mut self, shortcut: Shortcut, outcome: Outcome) {
        match shortcut {
            Shortcut::Release => _ = record::released(self),
            Shortcut::Buffer => {
                let call: args::clCreateBuffer = self.words.into();
                holdings::used(self);
                memory::buffer(self, Handle(outcome.returned), call.flags, call.size);
            }
            Shortcut::Launch(mut repeat) => {
                holdings::used(self);
                repeat.note_use(self.model.objects.latest_serial());
                commands::repeated_launch(self, &repeat.touches);
                self.operands.waits.clear();
                std::mem::swap(&mut self.operands, &mut repeat.operands);
                self.cache.repeats.put(repeat);
            }
        }
    }
}
