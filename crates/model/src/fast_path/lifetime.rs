//! New buffers and releases that are plainly in order, and so need no check.

use super::Cache;
use crate::model::WORTH_A_LOOK;
use crate::rules::memory::memory_flags::{self, DEVICE_ACCESS, HOST_ACCESS};
use crate::state::holdings::{Account, Allocation};
use crate::state::objects::{Context, Detail, Device, Layout, Memory, Object};
use crate::track::{contents, holdings};
use crate::{Model, Site, StackId};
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
pub struct Released(pub(crate) Arc<Object>);

/// None unless the buffer is without host memory, and fits its one device with room to spare.
#[inline(always)]
pub fn plain_buffer(
    model: &Model,
    cache: &Cache,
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
    model
        .objects
        .with_live(&cache.lookups, call.context, |found| {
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
    cache: &Cache,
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
    let (owner, detail) = (Some(buffer.context), Detail::Memory(memory));
    model
        .objects
        .insert(&cache.lookups, handle, born, owner, detail);
}

/// Takes a reference from a live object of the call's kind.
#[inline(always)]
pub fn plain_release(
    model: &Model,
    cache: &Cache,
    call: CallId,
    handle: Handle,
    stack: impl FnOnce() -> StackId,
) -> Option<Released> {
    let kind = match call.spec().params {
        // Releasing a queue flushes it.
        [(_, Meaning::Object(kind))] if *kind != Kind::Queue && model.is_calm() => *kind,
        _ => return None,
    };
    let object = model.objects.get_to_release(&cache.lookups, handle, kind)?;
    (object.release(model.objects.latest_serial(), stack)).then_some(Released(object))
}

impl Released {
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
