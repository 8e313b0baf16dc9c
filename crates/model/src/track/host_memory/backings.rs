//! The host memory behind `CL_MEM_USE_HOST_PTR` objects.
//!
//! Freeing it is a fault only if a command needs it, then or later: many programs free it just
//! before they release the object.

use super::{Found, fingerprint, has_changed, has_returned};
use crate::geometry::Extent;
use crate::rules::host_memory::host_memory_changed::HostMemoryChanged;
use crate::rules::host_memory::host_memory_freed::HostMemoryFreed;
use crate::state::backing::{Backing, BackingState, Loss};
use crate::state::host_memory::{HostMemory, backing_of};
use crate::state::objects::{AccessKind, Kernel, Memory, MemoryAccess, Object, Ref, Target};
use crate::state::pending_commands::PendingCommand;
use crate::state::region::{Range, Region};
use crate::track::accesses::Enqueued;
use crate::track::races::{self, MOST_SHARERS};
use crate::{Check, Fault, Site, lock};
use clwhy_api::constants::{CL_MEM_READ_ONLY, CL_MEM_USE_HOST_PTR, CL_MEM_WRITE_ONLY};
use clwhy_api::queries::CL_MEM_SIZE;
use clwhy_api::{Address, CallId, Handle};
use std::sync::{Arc, Mutex};

/// The object that was given the host pointer, if this one is it or was made from it.
fn root(object: &Arc<Object>) -> Option<(Ref<'_, Memory>, &Backing)> {
    let root = object.typed::<Memory>()?.root().0;
    Some((root, backing_of(root.object)?))
}

pub fn created(check: &Check, handle: Handle) -> Option<()> {
    let (host, memory) = (check.host, &check.model.host_memory);
    (check.named_argument("flags")? & CL_MEM_USE_HOST_PTR != 0).then_some(())?;
    let start = Address(check.named_argument("host_ptr").filter(|it| *it != 0)?);
    let object = check.object(handle)?;
    let new = object.typed::<Memory>()?;
    let size = new
        .buffer_size()
        .or_else(|| check.ask(handle).number(CL_MEM_SIZE))?;
    let region = Region::bytes(start, size)?;
    let range = region.range();
    memory.transfers.allow_change(&range);
    let mut sharers = Vec::new();
    memory.backings.retain_within(&range, |object, backing| {
        sharers.push((object.clone(), backing.region.start().0));
        true
    });
    sharers.sort_by_key(|(it, _)| std::cmp::Reverse(it.serial));
    for (other, its_start) in sharers.iter().take(MOST_SHARERS) {
        races::note_sharing(check, [(new, start.0), (other.typed()?, *its_start)]);
    }
    // An image's rows may have gaps, which are the program's to change.
    let shared = memory.backings.share(&range)
        || new.image().is_some()
        || new.flags & CL_MEM_WRITE_ONLY != 0
        || memory.transfers.is_being_written(&range)
        || check.context()?.svm.containing(start).is_some();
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
        watched: frame.is_none() && host.watch(start, size),
        frame,
        state: Mutex::new(state),
    };
    new.backing.set(Box::new(backing)).ok()?;
    memory.backings.insert(range, object);
    Some(())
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

/// Whether the host has written behind OpenCL's back. Each change is told once.
fn differs(backing: &Backing, check: &Check, state: &mut BackingState) -> bool {
    let is_stale = |it: &mut _| has_changed(check, &backing.region, *it, backing.watched);
    state.is_worth_a_look() && state.fingerprint.take_if(is_stale).is_some()
}

fn was_changed(
    backing: &Backing,
    check: &Check,
    root: Ref<Memory>,
    state: &mut BackingState,
) -> bool {
    state.uses_since_fingerprint += 1;
    if state.fingerprint.is_some() || state.shared {
        return differs(backing, check, state);
    }
    // What a kernel has written, a driver may copy back at any time.
    if root.flags & CL_MEM_READ_ONLY != 0 && state.mappings == 0 && state.changers.have_ended() {
        state.fingerprint = fingerprint(check, &backing.region, backing.watched);
        state.uses_since_fingerprint = 0;
    }
    false
}

fn loss_by_return(backing: &Backing, check: &Check) -> Option<Loss> {
    has_returned(check.host, backing.region.start(), backing.frame?)
        .then(|| Loss::Returned(check.site()))
}

fn lost(root: &Object, loss: Loss, user: PendingCommand, in_flight: bool) -> (Site, Fault) {
    let fault = HostMemoryFreed::Backing {
        object: root.named(),
        loss,
        user,
        in_flight,
    };
    (root.born, fault.into())
}

pub fn before_command(
    check: &Check,
    accesses: &[MemoryAccess],
    kernel: Option<Ref<Kernel>>,
    found: &mut Found,
) {
    let backings = &check.model.host_memory.backings;
    if !backings.exist() {
        return;
    }
    for access in accesses
        .iter()
        .filter(|access| access.kind != AccessKind::Read)
    {
        access
            .host_region()
            .map(|region| backings.share(&region.range()));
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
        let Target::Memory(object) = &access.target else {
            continue;
        };
        let Some((root, backing)) = root(object) else {
            continue;
        };
        let returned = loss_by_return(backing, check);
        let mut state = lock(&backing.state);
        let loss = state.loss.or(returned);
        let changed = loss.is_none()
            && reads_all(root, backing, access)
            && was_changed(backing, check, root, &mut state);
        if may_change(root, access) {
            state.fingerprint = None;
        }
        drop(state);
        if let Some(loss) = loss {
            found.push(lost(root.object, loss, user(), false));
        } else if changed {
            let object = root.named();
            check.raise(HostMemoryChanged::Backing { object });
        }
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
                lock(&backings.due).push(root.object.clone());
            }
        }
    }
}

/// Looks for what has happened to the memory since its commands were enqueued.
pub fn before_wait(check: &Check, found: &mut Found) {
    let memory = &check.model.host_memory;
    let due = lock(&memory.backings.due).len();
    let next = || lock(&memory.backings.due).pop();
    for object in std::iter::from_fn(next).take(due) {
        let Some(backing) = backing_of(&object) else {
            continue;
        };
        let returned = loss_by_return(backing, check);
        let mut state = lock(&backing.state);
        state.is_due = false;
        if state.loss.is_some() || memory.may_be_destroyed(&object) || state.users.have_ended() {
            continue;
        }
        let changed = returned.is_none() && differs(backing, check, &mut state);
        // Asked last, since another thread may have seen the end meanwhile.
        let user = (changed || returned.is_some()).then(|| state.users.in_flight(|_| true));
        found.extend(user.flatten().map(|user| match returned {
            Some(loss) => lost(&object, loss, user, true),
            None => {
                let (object, seen) = (object.named(), check.site());
                (user.site, HostMemoryChanged::InUse { object, seen }.into())
            }
        }));
    }
}

pub fn release(
    memory: &HostMemory,
    range: &Range,
    loss: &dyn Fn() -> Option<Loss>,
    found: &mut Found,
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
        if let Some(user) = state.users.in_flight(|_| true) {
            found.push(lost(object, loss, user, true));
        }
    }
}
