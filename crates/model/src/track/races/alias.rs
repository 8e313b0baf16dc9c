//! One memory under two names, where the specification leaves the result undefined.
//!
//! Views of one storage are a fault only within one command. Objects that were given the same host
//! memory may each keep a copy of it, so there no order helps.

use super::conflict::reported;
use super::place::{in_memory, role_of};
use crate::rules::memory::aliased_memory::{AliasedMemory, Sharing};
use crate::state::objects::{AccessKind, Layout, Memory, MemoryAccess, Ref, Sharers};
use crate::state::races::{PendingAccess, Role, ViewKind, identity};
use crate::track::accesses::Enqueued;
use crate::{Check, lock};
use clwhy_api::constants::CL_MAP_WRITE_INVALIDATE_REGION;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

/// Any one of them serves to show the fault.
const MOST_WRITES: usize = 8;
pub const MOST_SHARERS: usize = 8;

fn shared_of(memory: Ref<'_, Memory>) -> Option<&Sharers> {
    let holder = memory.root().0.detail;
    holder.sharers.get().map(Box::as_ref)
}

/// The two were given host memory that overlaps, which starts at these addresses.
pub fn note_sharing(check: &Check, pair: [(Ref<Memory>, u64); 2]) {
    check.model.races.has_sharers.store(true, Relaxed);
    for ((memory, start), (other, _)) in [(pair[0], pair[1]), (pair[1], pair[0])] {
        let state = Mutex::default();
        let new = || Box::new(Sharers { start, state });
        let sharers = &mut lock(&memory.sharers.get_or_init(new).state).sharers;
        sharers.retain(|it| it.upgrade().is_some_and(|it| it.is_held()));
        sharers.drain(..sharers.len().saturating_sub(MOST_SHARERS - 1));
        sharers.push(Arc::downgrade(other.object));
    }
}

fn pending_access(
    check: &Check,
    enqueued: &Enqueued,
    access: &MemoryAccess,
) -> Option<PendingAccess> {
    let memory = access.memory()?;
    let launch = (enqueued.kernel).and_then(|it| check.launch_outline(&it).map(Arc::new));
    let role = role_of(check, enqueued, access, memory.flags, launch)?;
    (!matches!(role, Role::Hidden)).then_some(PendingAccess {
        command: enqueued.command.clone(),
        place: in_memory(check.host, memory, access.extent)?,
        role,
    })
}

fn defer(check: &Check, accesses: [&PendingAccess; 2], sharing: Sharing) {
    let is_one_command = accesses[0].command.is(&accesses[1].command);
    check.defer((sharing, accesses.map(identity), is_one_command), || {
        AliasedMemory {
            accesses: accesses.map(reported),
            sharing,
            is_one_command,
        }
    });
}

#[inline]
pub fn within_command(check: &Check, enqueued: &Enqueued) {
    let is_view = |it: Ref<Memory>| matches!(it.layout, Layout::SubBuffer(_) | Layout::Image(_));
    if enqueued
        .accesses
        .iter()
        .filter_map(MemoryAccess::memory)
        .any(is_view)
    {
        compare_views(check, enqueued);
    }
}

#[inline(never)]
fn compare_views(check: &Check, enqueued: &Enqueued) {
    // The touches of a command buffer are those of many commands.
    if check.found_fault() || check.id == clwhy_api::CallId::clEnqueueCommandBufferKHR {
        return;
    }
    for (index, second) in enqueued.accesses.iter().enumerate() {
        for first in &enqueued.accesses[..index] {
            compare(check, enqueued, [first, second]);
        }
    }
}

fn compare(check: &Check, enqueued: &Enqueued, [first, second]: [&MemoryAccess; 2]) -> Option<()> {
    let (a, b) = (first.memory()?, second.memory()?);
    a.root().0.is(b.root().0).then_some(())?;
    let has_image = a.image().or(b.image()).is_some();
    // A kernel may be given one buffer twice, and copies within one sort have a rule of their own.
    let sharing = match (a.is(b), has_image, enqueued.kernel.is_some()) {
        (true, true, true) => Sharing::Image,
        (false, true, _) | (false, false, true) => Sharing::Storage,
        _ => return None,
    };
    let [a, b] = [first, second].map(|it| pending_access(check, enqueued, it));
    let (a, b) = (a?, b?);
    a.place.area.meets(&b.place.area)?;
    (a.may_write() || b.may_write()).then(|| defer(check, [&a, &b], sharing))
}

#[inline]
pub fn across_objects(check: &Check, enqueued: &Enqueued) {
    if check.model.races.has_sharers.load(Relaxed) {
        compare_sharers(check, enqueued);
    }
}

#[inline(never)]
fn compare_sharers(check: &Check, enqueued: &Enqueued) {
    let accesses = enqueued.accesses.iter().filter_map(|access| {
        let shared = shared_of(access.memory()?)?;
        Some((
            access.kind,
            shared,
            pending_access(check, enqueued, access)?,
        ))
    });
    let accesses: Vec<_> = accesses.collect();
    for (_, shared, it) in accesses.iter().filter(|(.., it)| it.may_write()) {
        tell_sharers(shared, it);
    }
    for (kind, shared, it) in &accesses {
        let mut state = lock(&shared.state);
        let meets =
            |(write, start): &(PendingAccess, u64)| meet([(write, *start), (it, shared.start)]);
        if matches!(
            kind,
            AccessKind::Write | AccessKind::Map(CL_MAP_WRITE_INVALIDATE_REGION)
        ) {
            state.writes.retain(|write| !meets(write));
            continue;
        }
        let writes: Vec<_> = state
            .writes
            .iter()
            .filter(|it| meets(it))
            .cloned()
            .collect();
        drop(state);
        for (write, _) in writes.iter().filter(|_| !check.found_error()) {
            defer(check, [write, it], Sharing::HostMemory);
        }
    }
}

/// Each comes with the host address of its object. An image's place does not show its pitch there.
fn meet(accesses: [(&PendingAccess, u64); 2]) -> bool {
    let [a, b] = accesses.map(|(it, start)| it.place.area.moved(start));
    let has_image = accesses
        .iter()
        .any(|(it, _)| it.place.view.kind == ViewKind::Image);
    (has_image && accesses[0].1 == accesses[1].1) || (!has_image && a.meets(&b).is_some())
}

fn tell_sharers(shared: &Sharers, write: &PendingAccess) {
    let sharers = lock(&shared.state).sharers.clone();
    for object in sharers.iter().filter_map(Weak::upgrade) {
        if let Some(other) = object.typed().and_then(shared_of) {
            let writes = &mut lock(&other.state).writes;
            writes.retain(|(it, _)| {
                identity(it) != identity(write) || it.place.area != write.place.area
            });
            writes.drain(..writes.len().saturating_sub(MOST_WRITES - 1));
            writes.push((write.clone(), shared.start));
        }
    }
}
