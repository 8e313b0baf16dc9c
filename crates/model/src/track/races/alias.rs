//! Finds the pairs of accesses that may reach one memory under two names.

use super::place::{in_memory, role_of};
use crate::Check;
use crate::geometry::Span;
use crate::rules::memory::aliased_memory;
use crate::state::objects::{AccessKind, Layout, Memory, MemoryAccess, Ref, SharedAccess, Sharers};
use crate::state::races::PendingAccess;
use crate::track::accesses::Enqueued;
use clwhy_api::CallId;
use clwhy_api::constants::CL_MAP_WRITE_INVALIDATE_REGION;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[inline]
pub fn follow(check: &Check, enqueued: &Enqueued) {
    let is_view = |it: Ref<Memory>| matches!(it.layout, Layout::SubBuffer(_) | Layout::Image(_));
    let mut objects = enqueued.accesses.iter().filter_map(MemoryAccess::memory);
    if objects.any(is_view) {
        compare_views(check, enqueued);
    }
    if check.model.races.has_sharers.load(Relaxed) {
        compare_sharers(check, enqueued);
    }
}

fn sharers_of(memory: Ref<'_, Memory>) -> Option<&Sharers> {
    memory.root().0.detail.sharers.get().map(Box::as_ref)
}

fn pending(check: &Check, enqueued: &Enqueued, access: &MemoryAccess) -> Option<PendingAccess> {
    let memory = access.memory()?;
    let launch = (enqueued.kernel).and_then(|it| check.launch_outline(&it).map(Arc::new));
    let pending = PendingAccess {
        role: role_of(check, enqueued, access, memory.flags, launch)?,
        place: in_memory(check.host, memory, access.extent)?,
        command: enqueued.command.clone(),
    };
    (!pending.is_hidden()).then_some(pending)
}

#[inline(never)]
fn compare_views(check: &Check, enqueued: &Enqueued) {
    // The accesses of a command buffer are those of many commands.
    if check.found_fault() || check.id == CallId::clEnqueueCommandBufferKHR {
        return;
    }
    let (pending, is_launch) = (|it| pending(check, enqueued, it), enqueued.kernel.is_some());
    let objects = enqueued
        .accesses
        .iter()
        .filter_map(|it| Some((it, it.memory()?)));
    let objects: SmallVec<[_; 8]> = objects
        .map(|(it, memory)| (it, memory, place_of(memory)))
        .collect();
    for (index, &(second, b, (storage, span))) in objects.iter().enumerate() {
        for &(first, a, other) in &objects[..index] {
            let both = || Some([pending(first)?, pending(second)?]);
            if storage == other.0
                && span.shared(other.1) > 0
                && let Some(alias) = aliased_memory::check_command([a, b], is_launch, both)
            {
                check.defer(alias.repeat_key(), || alias.fault());
            }
        }
    }
}

/// The serial number of its storage, and the most that it may have of that.
fn place_of(memory: Ref<Memory>) -> (u64, Span) {
    let (root, offset) = memory.root();
    let size = memory.buffer_size().unwrap_or(u64::MAX - offset);
    (root.object.serial, Span::new(offset, size))
}

#[inline(never)]
fn compare_sharers(check: &Check, enqueued: &Enqueued) {
    let shared = Vec::from_iter(enqueued.accesses.iter().filter_map(|it| {
        let sharers = sharers_of(it.memory()?)?;
        let (access, start) = (pending(check, enqueued, it)?, sharers.start);
        Some((it.kind, sharers, SharedAccess { access, start }))
    }));
    for (_, sharers, write) in shared.iter().filter(|(.., it)| it.access.may_write()) {
        let others = sharers.others();
        let others = others.iter().filter_map(|it| sharers_of(it.typed()?));
        others.for_each(|it| it.note_write(write));
    }
    for (kind, sharers, new) in &shared {
        if let AccessKind::Write | AccessKind::Map(CL_MAP_WRITE_INVALIDATE_REGION) = *kind {
            sharers.writes().retain(|write| !write.meets(new));
        } else if !check.found_error() {
            let alias_of = |write: &_| aliased_memory::check_host_memory(write, new);
            let aliases: Vec<_> = sharers.writes().iter().filter_map(alias_of).collect();
            for alias in aliases {
                check.defer(alias.repeat_key(), || alias.fault());
            }
        }
    }
}
