//! New buffers, retains and releases that are plainly in order, and so need no check.

use crate::model::WORTH_A_LOOK;
use crate::record::waits;
use crate::rules::memory::memory_flags::{self, DEVICE_ACCESS, HOST_ACCESS};
use crate::state::holdings::{Account, Allocation};
use crate::state::objects::{Context, Detail, Device, Layout, Lookups, Memory, Object, Queue};
use crate::track::{contents, holdings};
use crate::{Model, Site, StackId};
use clwhy_api::param::Meaning;
use clwhy_api::{CallId, Handle, args};
use std::sync::Arc;

/// A buffer that the driver is about to make.
pub struct PlainBuffer {
    context: Arc<Object>,
    account: &'static Account,
    flags: u64,
    size: u64,
}

/// An object that has lost a reference before the driver saw the call.
pub struct Released(pub(crate) Arc<Object>);

/// None unless the buffer is without host memory, and fits its one device with room to spare.
#[inline(always)]
pub fn plain_buffer(
    model: &Model,
    cache: &Lookups,
    call: args::clCreateBuffer,
) -> Option<PlainBuffer> {
    let args::clCreateBuffer { flags, size, .. } = call;
    let is_plain = model.is_calm()
        && call.host_ptr.is_null()
        && flags & !(DEVICE_ACCESS | HOST_ACCESS) == 0
        && memory_flags::check(flags).is_ok()
        && (1..WORTH_A_LOOK).contains(&size)
        && !holdings::is_census_due(model.objects.latest_serial() + 1);
    if !is_plain {
        return None;
    }
    model.objects.with_live(cache, call.context, |found| {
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
pub fn add_buffer(
    model: &Model,
    cache: &Lookups,
    buffer: PlainBuffer,
    handle: Handle,
    stack: StackId,
) {
    if handle.is_null() {
        return;
    }
    let (call, size) = (CallId::clCreateBuffer, buffer.size);
    let born = Site { call, stack };
    buffer.context.activity.note(model.objects.latest_serial());
    let mut memory = Memory::new(buffer.flags, Layout::Buffer { size });
    memory.allocation = Some(Allocation::of_buffer(size, born, buffer.account));
    memory.contents = Some(contents::fresh(model, size));
    let (owner, detail) = (Some(buffer.context), Detail::Memory(memory.into()));
    model.objects.insert(cache, handle, born, owner, detail);
}

#[inline(always)]
fn take_subject(
    model: &Model,
    cache: &Lookups,
    call: CallId,
    handle: Handle,
) -> Option<Arc<Object>> {
    match call.spec().params {
        [(_, Meaning::Object(kind))] if model.is_calm() => model
            .objects
            .take_live(cache, handle)
            .filter(|it| it.kind() == *kind),
        _ => None,
    }
}

/// Of a live object of the call's kind: what records the retain, once the driver has accepted it.
#[inline(always)]
pub fn plain_retain<'a>(
    model: &Model,
    cache: &'a Lookups,
    call: CallId,
    handle: Handle,
) -> Option<impl FnOnce() + use<'a>> {
    let object = take_subject(model, cache, call, handle)?;
    Some(move || {
        object.retain();
        cache.give_back(object);
    })
}

/// Takes a reference from a live object of the call's kind.
#[inline(always)]
pub fn plain_release(
    model: &Model,
    cache: &Lookups,
    call: CallId,
    handle: Handle,
    stack: impl FnOnce() -> StackId,
) -> Option<Released> {
    let object = take_subject(model, cache, call, handle)?;
    if let Some(queue) = object.typed::<Queue>() {
        if waits::release_may_block(model, &object) {
            return None;
        }
        queue.timeline.flush();
    }
    (object.release(model.objects.latest_serial(), stack)).then_some(Released(object))
}

impl Released {
    /// For one without consequences. With its last reference, the cache has no more use for it.
    #[inline(always)]
    pub fn finish(self, cache: &Lookups) {
        if self.0.is_live() {
            cache.give_back(self.0);
        }
    }

    /// Whether there is more to record, for which a `Passage` must take over.
    #[inline(always)]
    pub fn has_consequences(&self) -> bool {
        let object = &self.0;
        let leaves_traces = match &object.detail {
            Detail::Memory(memory) => {
                !memory.races.is_unused() || object.owner_as::<Memory>().is_some()
            }
            Detail::Event(event) => event.user_event.is_some(),
            _ => false,
        };
        !object.is_live() && (leaves_traces || object.was_argument())
    }
}
