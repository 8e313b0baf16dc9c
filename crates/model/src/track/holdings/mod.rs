//! The memory that the program holds, and the devices that have had to find room for it.
//!
//! Drivers put off a buffer's allocation until a command uses it. So an [`Allocation`] counts as
//! *created* for every device of its context, and as *committed* on each device that has used it.
//! An [`Account`] keeps those sums. A command whose memory is committed only reads one word for each.

mod demand;

pub use demand::demand;

use super::accesses::Enqueued;
use crate::rules::memory::memory_flags::ON_HOST;
use crate::rules::resources::{leak, overcommitted};
use crate::state::block_kind::BlockKind;
use crate::state::holdings::{Account, Allocation};
use crate::state::objects::{Device, Layout, Memory, Object, Queue, Ref, Target};
use crate::sync::once;
use crate::{Check, ProcessEnd};
use clwhy_api::Handle;
use clwhy_api::queries::CL_MEM_SIZE;
use smallvec::SmallVec;
use std::sync::Arc;

/// Sub-devices share their parent's memory.
#[inline]
pub fn account_of(check: &Check, mut device: Ref<Device>) -> &'static Account {
    while let Some(parent) = device.object.owner_as() {
        device = parent;
    }
    let (accounts, host) = (&check.model.accounts, check.host);
    once::<&Account>(&device.account, || {
        accounts.open(host, host, device.handle())
    })
}

/// That of the call's queue, or of the device that it names, or of its context's first device.
pub fn account(check: &Check) -> Option<&'static Account> {
    let of_event = || check.operands.waits.first()?.owner_as::<Queue>();
    let of_context = || check.context()?.detail.devices.first()?.typed();
    let device = match check.queue().or_else(of_event) {
        Some(queue) => queue.detail.device.as_ref()?.typed(),
        None => check.first().or_else(of_context),
    };
    Some(account_of(check, device?))
}

/// Opens the allocation of a new memory object that does not borrow another's bytes.
#[inline(always)]
pub fn created(check: &Check, handle: Handle, memory: &mut Memory) {
    let size = match &memory.layout {
        Layout::Buffer { size } => Some(*size),
        Layout::Image(image) => Some(image.bytes()),
        Layout::Pipe => check.ask(handle).number(CL_MEM_SIZE),
        Layout::SubBuffer(_) => None,
    };
    let on_host = memory.flags & ON_HOST != 0;
    memory.allocation = size.map(|size| open(check, memory.noun(), size, on_host, 0));
    if let Some(allocation) = &memory.allocation
        && commits_at_creation(check, memory.flags)
        && let Some(account) = account(check)
    {
        allocation.commit(account);
    }
    (check.model.inquiries).note_limits(check.host, size.unwrap_or_default());
    if let Some(new) = memory.allocation.as_ref().filter(|_| !check.found_fault())
        && let Some(account) = new.sole_device()
    {
        check.require(overcommitted::check(new, account));
    }
}

/// Shared virtual memory has an address from the start, so drivers allocate it at once.
pub fn svm_created(check: &Check, kind: BlockKind, size: u64) -> Arc<Allocation> {
    let on_host = kind == BlockKind::HostUsm;
    let serial = check.model.objects.take_serial();
    let allocation = open(check, kind.noun(), size, on_host, serial);
    look_for_growth(check);
    if let Some(account) = account(check).filter(|_| !on_host) {
        allocation.commit(account);
    }
    Arc::new(allocation)
}

/// The driver has accepted a command, and so has found room for all that it uses.
#[inline(always)]
pub fn enqueued(check: &Check, enqueued: &Enqueued) {
    let has_memory = !enqueued.accesses.is_empty() || demand::migrates(check);
    let Some(device) = enqueued
        .queue
        .detail
        .device
        .as_ref()
        .and_then(Object::typed)
        .filter(|_| has_memory)
    else {
        return;
    };
    let account = account_of(check, device);
    let now = check.model.objects.latest_serial();
    for access in enqueued.accesses {
        if let Target::Memory(object) = &access.target {
            object.activity.note(now);
        }
    }
    demand::for_each_use(check, enqueued.accesses, |it, _| {
        it.commit(account);
        it.activity.note(now);
        if enqueued.kernel.is_some() {
            it.note_launch();
        }
    });
}

/// The driver has accepted a call that is no retain or release.
#[inline]
pub fn used(check: &Check) {
    let now = check.model.objects.latest_serial();
    let operands = check.operands.objects.iter().chain(&check.operands.waits);
    operands.for_each(|it| it.activity.note(now));
}

/// A program that leaks is often stopped, and never exits. So a census is taken each time that the
/// number of objects ever created doubles.
#[inline]
pub fn is_census_due(serial: u64) -> bool {
    const FIRST: u64 = 128;
    serial >= FIRST && serial.is_power_of_two()
}

#[inline]
pub fn look_for_growth(check: &Check) {
    if is_census_due(check.model.objects.latest_serial()) {
        let mut census = check.model.census();
        census.retain(|it| leak::grows(it, ProcessEnd::CutShort));
        check.host.note_growth(census);
    }
}

#[inline(always)]
fn open(check: &Check, noun: &'static str, size: u64, on_host: bool, serial: u64) -> Allocation {
    let mut devices = SmallVec::<[&Account; 1]>::new();
    let context = check.context();
    let members = context.iter().flat_map(|it| &it.detail.devices);
    for device in members.filter_map(Object::typed) {
        let account = account_of(check, device);
        if devices.iter().all(|it| it.bit() != account.bit()) {
            devices.push(account);
        }
    }
    let host = on_host.then(|| &check.host.gauge(None).created);
    Allocation::new(noun, size, check.site(), devices, host, serial)
}

/// Whether `--eager-alloc` commits new memory with these flags. The host's memory is left where it
/// is, and in a context of several devices only its first use tells which of them needs it.
pub fn commits_at_creation(check: &Check, flags: u64) -> bool {
    check.host.allocates_eagerly()
        && flags & ON_HOST == 0
        && check.context().is_some_and(|it| it.devices.len() == 1)
}
