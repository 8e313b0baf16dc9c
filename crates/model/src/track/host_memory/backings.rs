//! The host memory behind `CL_MEM_USE_HOST_PTR` objects.

use super::{EarlierFaults, collect, fingerprint, has_returned};
use crate::check::{Checked, only_if};
use crate::geometry::Extent;
use crate::rules::host_memory::{host_memory_changed, host_memory_freed};
use crate::rules::memory::host_pointer;
use crate::state::backing::{Backing, BackingState, Loss};
use crate::state::host_memory::{HostMemory, backing_of};
use crate::state::objects::{
    AccessKind, Kernel, Memory, MemoryAccess, Object, Ref, Sharers, Target,
};
use crate::state::pending_commands::PendingCommand;
use crate::state::region::{Range, Region};
use crate::track::accesses::Enqueued;
use crate::{Check, lock};
use clwhy_api::constants::{CL_MEM_READ_ONLY, CL_MEM_USE_HOST_PTR, CL_MEM_WRITE_ONLY};
use clwhy_api::queries::CL_MEM_SIZE;
use clwhy_api::{Address, CallId, Handle};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// The object that was given the host pointer, if this one is it or was made from it.
fn root(object: &Arc<Object>) -> Option<(Ref<'_, Memory>, &Backing)> {
    let root = object.typed::<Memory>()?.root().0;
    Some((root, backing_of(root.object)?))
}

/// The host memory that the call has given to its new object.
fn given_region(check: &Check, new: Ref<Memory>) -> Option<Region> {
    let start = Address(check.named_argument("host_ptr").filter(|it| *it != 0)?);
    let ask = || check.ask(new.handle()).number(CL_MEM_SIZE);
    Region::bytes(start, new.buffer_size().or_else(ask)?)
}

pub fn created(check: &Check, handle: Handle) {
    let flags = check.memory_flags();
    if flags & CL_MEM_USE_HOST_PTR != 0
        && !host_pointer::is_descriptor(flags)
        && let Some(object) = check.object(handle)
        && let Some(new) = object.typed::<Memory>()
        && let Some(region) = given_region(check, new)
    {
        add(check, new, region);
    }
}

fn add(check: &Check, new: Ref<Memory>, region: Region) {
    let (host, memory) = (check.host, &check.model.host_memory);
    let (start, range) = (region.start(), region.range());
    memory.transfers.allow_change(&range);
    let mut sharers = memory.backings.overlapping(&range);
    memory.backings.share(&range);
    sharers.sort_by_key(|(it, _)| std::cmp::Reverse(it.serial));
    for (object, its_start) in sharers.iter().take(Sharers::MOST) {
        if let Some(other) = object.typed::<Memory>() {
            check.model.races.has_sharers.store(true, Relaxed);
            Sharers::add(&new.sharers, start.0, object);
            Sharers::add(&other.sharers, *its_start, new.object);
        }
    }
    let svm = check.context().map(|it| it.svm.containing(start));
    // An image's rows may have gaps, which are the program's to change.
    let shared = !sharers.is_empty()
        || new.image().is_some()
        || new.flags & CL_MEM_WRITE_ONLY != 0
        || memory.transfers.is_being_written(&range)
        || svm.flatten().is_some();
    if !shared && svm.is_none() {
        return;
    }
    let state = BackingState {
        shared,
        fingerprint: (!shared)
            .then(|| fingerprint(check, &region, true))
            .flatten(),
        ..BackingState::default()
    };
    let frame = host.frame_holding(start);
    let backing = Backing {
        region,
        watched: frame.is_none() && host.watch(start, region.size()),
        frame,
        state: Mutex::new(state),
    };
    if new.backing.set(Box::new(backing)).is_ok() {
        memory.backings.insert(range, new.object.clone());
    }
}

fn may_change(root: Ref<Memory>, access: &MemoryAccess) -> bool {
    match access.kind {
        AccessKind::Read => false,
        AccessKind::Unknown => root.flags & CL_MEM_READ_ONLY == 0,
        _ => true,
    }
}

/// Only then does a change anywhere in the memory concern the command.
fn reads_all(root: Ref<Memory>, backing: &Backing, access: &MemoryAccess) -> bool {
    matches!(&access.target, Target::Memory(object) if Arc::ptr_eq(object, root.object))
        && match access.extent {
            Extent::Bytes(span) => {
                access.kind == AccessKind::Read && span.size == backing.region.size()
            }
            _ => access.argument.is_some(),
        }
}

/// A command reads all of the memory.
fn compare(
    check: &Check,
    root: Ref<Memory>,
    backing: &Backing,
    state: &mut BackingState,
) -> Checked {
    state.uses_since_fingerprint += 1;
    if state.fingerprint.is_some() || state.shared {
        only_if(check.model.sees_host_writes())?;
        host_memory_changed::check_backing(check.host, root.object, backing, state)?;
    } else if root.flags & CL_MEM_READ_ONLY != 0
        && state.mappings == 0
        && state.changers.have_ended()
    {
        // Only then, since a driver may copy back at any time what a kernel has written.
        state.fingerprint = fingerprint(check, &backing.region, backing.watched);
        state.uses_since_fingerprint = 0;
    }
    Ok(())
}

fn loss_by_return(backing: &Backing, check: &Check) -> Option<Loss> {
    has_returned(check.host, backing.region.start(), backing.frame?)
        .then(|| Loss::Returned(check.site()))
}

pub fn before_command(
    check: &Check,
    accesses: &[MemoryAccess],
    kernel: Option<Ref<Kernel>>,
    found: &mut EarlierFaults,
) {
    let backings = &check.model.host_memory.backings;
    if !backings.exist() {
        return;
    }
    let writes = accesses.iter().filter(|it| it.kind != AccessKind::Read);
    for region in writes.filter_map(MemoryAccess::host_region) {
        backings.share(&region.range());
    }
    // Some drivers for FPGAs have the program publish its changes by a migration.
    if check.id == CallId::clEnqueueMigrateMemObjects {
        for (_, backing) in check.operands.objects.iter().filter_map(root) {
            lock(&backing.state).shared = true;
        }
    }
    let user = || PendingCommand {
        site: check.site(),
        kernel: kernel.map(|kernel| kernel.facts.name.to_string()),
    };
    for access in accesses {
        let Some((root, backing)) = access.memory().and_then(|it| root(it.object)) else {
            continue;
        };
        let returned = loss_by_return(backing, check);
        let mut state = lock(&backing.state);
        let loss = state.loss.or(returned);
        let is_compared = loss.is_none() && reads_all(root, backing, access);
        let compared = is_compared.then(|| compare(check, root, backing, &mut state));
        if may_change(root, access) {
            state.fingerprint = None;
        }
        drop(state);
        collect(found, host_memory_freed::check_use(root.object, loss, user));
        check.require(compared.unwrap_or(Ok(())));
    }
}

/// Such an unmap has nothing to take from the host, and few programs wait for it.
fn ends_reading(object: &Arc<Object>, kind: AccessKind) -> bool {
    let (AccessKind::Unmap(pointer), Some(memory)) = (kind, object.typed::<Memory>()) else {
        return false;
    };
    let mappings = lock(&memory.mappings);
    !mappings.iter().any(|it| it.pointer == pointer && it.writes)
}

pub fn enqueued(check: &Check, enqueued: &Enqueued) {
    let backings = &check.model.host_memory.backings;
    if !backings.exist() {
        return;
    }
    for access in enqueued.accesses {
        if let Target::Memory(object) = &access.target
            && let Some((root, backing)) = root(object)
        {
            let needs_memory = !ends_reading(object, access.kind);
            let mut state = lock(&backing.state);
            if needs_memory {
                state.users.add(enqueued.command, enqueued.kernel_name());
            }
            if may_change(root, access) {
                state.changers.add(enqueued.command, enqueued.kernel_name());
                state.fingerprint = None;
            }
            match access.kind {
                AccessKind::Map(_) => state.mappings += 1,
                AccessKind::Unmap(_) => state.mappings = state.mappings.saturating_sub(1),
                _ => {}
            }
            let is_compared = reads_all(root, backing, access) && state.is_worth_a_look();
            if !state.is_due && !check.blocks() && (is_compared || backing.frame.is_some()) {
                state.is_due = true;
                backings.add_due(root.object.clone());
            }
        }
    }
}

/// Looks for what has happened to the memory since its commands were enqueued.
pub fn before_wait(check: &Check, found: &mut EarlierFaults) {
    let memory = &check.model.host_memory;
    for object in memory.backings.take_due() {
        let Some(backing) = backing_of(&object) else {
            continue;
        };
        let returned = loss_by_return(backing, check);
        let mut state = lock(&backing.state);
        state.is_due = false;
        if state.loss.is_some() || memory.may_be_destroyed(&object) || state.users.have_ended() {
            continue;
        }
        if let Some(loss) = returned {
            let checked = host_memory_freed::check_backing(&object, &state.users, loss);
            collect(found, checked);
        } else if check.model.sees_host_writes() {
            let (host, seen) = (check.host, || check.site());
            let checked =
                host_memory_changed::check_in_use(host, &object, backing, &mut state, seen);
            collect(found, checked);
        }
    }
}

pub fn release(
    memory: &HostMemory,
    range: &Range,
    loss: &dyn Fn() -> Option<Loss>,
    found: &mut EarlierFaults,
) {
    let mut objects = Vec::new();
    memory.backings.retain_within(range, |object, backing| {
        lock(&backing.state).shared = true;
        objects.extend((!memory.may_be_destroyed(object)).then(|| object.clone()));
        false
    });
    for object in &objects {
        let (Some(backing), Some(loss)) = (backing_of(object), loss()) else {
            continue;
        };
        let mut state = lock(&backing.state);
        state.loss = Some(loss);
        let checked = host_memory_freed::check_backing(object, &state.users, loss);
        collect(found, checked);
    }
}
