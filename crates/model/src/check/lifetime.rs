//! New buffers and releases that are plainly in order, and so need no [`Check`].

use super::shortcut::Shortcut;
use super::{Check, Model};
use crate::holdings::{self, Account, Allocation};
use crate::objects::{Cache, Context, Detail, Device, Layout, Memory, Object};
use crate::rules::memory::memory_flags::{self, DEVICE_ACCESS, HOST_ACCESS};
use crate::{Site, StackId, contents, inspect};
use clwhy_api::param::Meaning;
use clwhy_api::{CallId, Handle, Kind, args};
use std::sync::Arc;

/// A buffer that the driver is about to make.
pub struct PlainBuffer {
    context: Arc<Object>,
    account: &'static Account,
    flags: u64,
    size: u64,
}

/// An object that has lost a reference before the driver saw the call.
pub struct Released(Arc<Object>);

impl Model {
    /// Whether a call has nothing to look for but its own faults.
    #[inline(always)]
    pub(super) fn is_calm(&self) -> bool {
        !self.avoids_fast_paths
            && self.inheritance.is_none()
            && !self.host_memory.watches_each_call()
            && !self.unjudged_polls.exist()
    }

    /// None unless the buffer is without host memory, and fits its one device with room to spare.
    #[inline(always)]
    pub fn plain_buffer(&self, cache: &Cache, call: args::clCreateBuffer) -> Option<PlainBuffer> {
        let args::clCreateBuffer { flags, size, .. } = call;
        let is_plain = self.is_calm()
            && call.host_ptr.is_null()
            && flags & !(DEVICE_ACCESS | HOST_ACCESS) == 0
            && memory_flags::check(flags).is_ok()
            && (1..inspect::WORTH_A_LOOK).contains(&size)
            && !holdings::is_census_due(self.objects.latest_serial() + 1);
        is_plain.then_some(())?;
        self.objects.with_live(cache, call.context, |found| {
            let context = found.ok()?.typed::<Context>()?;
            let [device] = &context.devices[..] else {
                return None;
            };
            let device = device.typed::<Device>()?;
            let account = *device.account.get()?;
            let taken = account.created.now().max(account.committed.now());
            let fits = size <= device.known_facts()?.largest_allocation
                && size <= account.size.saturating_sub(taken);
            fits.then(|| PlainBuffer {
                context: context.object.clone(),
                account,
                flags,
                size,
            })
        })
    }

    #[inline(always)]
    pub fn add_buffer(&self, cache: &Cache, buffer: PlainBuffer, handle: Handle, stack: StackId) {
        if handle.is_null() {
            return;
        }
        let (call, size) = (CallId::clCreateBuffer, buffer.size);
        let born = Site { call, stack };
        buffer.context.activity.note(self.objects.latest_serial());
        let mut memory = Memory::new(buffer.flags, Layout::Buffer { size });
        memory.allocation = Some(Allocation::of_buffer(size, born, buffer.account));
        memory.contents = Some(contents::fresh(self, size));
        let (owner, detail) = (Some(buffer.context), Detail::Memory(memory));
        self.objects.insert(cache, handle, born, owner, detail);
    }

    /// Takes a reference from a live object of the call's kind.
    #[inline(always)]
    pub fn plain_release(
        &self,
        cache: &Cache,
        call: CallId,
        handle: Handle,
        stack: impl FnOnce() -> StackId,
    ) -> Option<Released> {
        let kind = match call.spec().params {
            // Releasing a queue flushes it.
            [(_, Meaning::Object(kind))] if *kind != Kind::Queue && self.is_calm() => *kind,
            _ => return None,
        };
        let object = self.objects.get_to_release(cache, handle, kind)?;
        (object.release(self.objects.latest_serial(), stack)).then_some(Released(object))
    }
}

impl Released {
    /// Whether there is more to record, for which a check must [`Check::take_over`].
    #[inline(always)]
    pub fn has_consequences(&self) -> bool {
        let object = &self.0;
        let leaves_traces = match &object.detail {
            Detail::Memory(memory) => {
                !memory.hazards.is_unused() || object.owner_as::<Memory>().is_some()
            }
            Detail::Event(event) => event.gate.is_some(),
            _ => false,
        };
        !object.is_live() && (leaves_traces || object.was_argument())
    }
}

impl Check<'_> {
    /// Takes the place of [`Self::before`].
    #[inline]
    pub fn take_over(&mut self, Released(object): Released) {
        self.operands.objects.push(object);
        (self.released, self.shortcut) = (true, Some(Shortcut::Release));
    }
}
