//! Commands that may touch the same bytes at the same time, or bytes that are mapped.
//!
//! Each storage has an [`AccessHistory`]. A new access conflicts with an earlier one that does not
//! precede it, if one of the two may write. What a kernel does with an argument is left to its
//! source, so a conflict is a deferred check.

mod alias;
mod conflict;
mod place;
mod release;

pub use conflict::retry_postponed;
pub use release::{note_destructor, note_refused_unmap, open_mappings, released, svm_freed};

use super::accesses::Enqueued;
use crate::Check;
use crate::geometry::{Extent, Span};
use crate::rules::process::gap::Gap;
use crate::state::objects::{AccessKind, Context, MemoryAccess, Ref, Target};
use crate::state::outline::LaunchOutline;
use crate::state::races::{AccessHistory, AccessKey, PendingAccess, StoragePart};
use place::{in_memory, in_svm, role_of};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

struct AccessRecorder<'a> {
    check: &'a Check<'a>,
    enqueued: &'a Enqueued<'a>,
    context: Ref<'a, Context>,
    launch: Option<Arc<LaunchOutline>>,
}

#[inline(always)]
pub fn follow(check: &Check, enqueued: &Enqueued) {
    if enqueued.accesses.is_empty() {
        return;
    }
    alias::follow(check, enqueued);
    let Some(context) = enqueued.queue.object.context() else {
        return;
    };
    let kernel = enqueued.kernel.filter(|_| !context.races.has_one_chain());
    let launch = kernel.and_then(|it| check.launch_outline(&it).map(Arc::new));
    let recorder = AccessRecorder {
        check,
        enqueued,
        context,
        launch,
    };
    for access in enqueued.accesses {
        let key = recorder.key(access);
        if key.is_none_or(|key| !recorder.renew(access, key)) {
            recorder.record(access, key);
        }
    }
}

impl AccessRecorder<'_> {
    /// None for an access that must be held against all others.
    #[inline(always)]
    fn key(&self, access: &MemoryAccess) -> Option<AccessKey> {
        let view = match &access.target {
            _ if self.check.model.avoids_fast_paths => return None,
            Target::Memory(object) => object.serial,
            Target::Host(pointer) => pointer.0,
            Target::Svm(_) => self
                .enqueued
                .kernel
                .map_or(Some(0), |it| access.svm_offset(&it))?,
        };
        let hash = FxBuildHasher;
        Some(match (access.kind, self.enqueued.kernel) {
            (AccessKind::Unknown, Some(kernel)) => {
                hash.hash_one((view, kernel.facts.identity, access.argument?))
            }
            (AccessKind::Read, _) => hash.hash_one((view, access.extent, false)),
            (AccessKind::Write, _) => hash.hash_one((view, access.extent, true)),
            _ => return None,
        })
    }

    #[inline(always)]
    fn renew(&self, access: &MemoryAccess, key: AccessKey) -> bool {
        let history = match (access.memory(), &access.target) {
            (Some(memory), _) => {
                let root = &memory.root().0.detail.races;
                if !root.has_worked.load(Relaxed) {
                    return false;
                }
                &root.history
            }
            (_, Target::Host(_)) => &self.check.model.races.host,
            _ => return false,
        };
        history.renew(
            key,
            self.enqueued.command,
            self.enqueued.has_waited,
            self.launch.as_ref(),
        )
    }

    #[inline(never)]
    fn record(&self, access: &MemoryAccess, key: Option<AccessKey>) {
        if let Some(memory) = access.memory() {
            let root = &memory.root().0.detail.races;
            match access.kind {
                AccessKind::Map(_) => {}
                AccessKind::Unmap(it) => memory.races.latest_unmapped.store(it.0, Relaxed),
                _ => root.has_worked.store(true, Relaxed),
            }
            if let Some(place) = in_memory(self.check.host, memory, access.extent) {
                self.enter(&root.history, (access, key), place, memory.flags);
            }
        } else if let Target::Svm(block) = &access.target
            && let Some(known) = self.context.races.block(block.start)
            && !(known.fine_grained && matches!(access.kind, AccessKind::Map(_)))
        {
            // An argument reaches from its pointer to the end of the block.
            let offset = self.enqueued.kernel.and_then(|it| access.svm_offset(&it));
            let rest = |offset| Extent::Bytes(Span::new(offset, block.size.saturating_sub(offset)));
            if let Some(mut place) = in_svm(block, offset.map_or(access.extent, rest)) {
                place.is_host_side =
                    self.enqueued.kernel.is_none() && self.check.operands.objects.len() > 1;
                self.enter(&known.history, (access, key), place, 0);
            }
        } else if let Target::Host(pointer) = access.target
            && matches!(access.kind, AccessKind::Read | AccessKind::Write)
            && let Some(place) = StoragePart::in_host(pointer, access.extent)
        {
            self.enter(&self.check.model.races.host, (access, key), place, 0);
        }
    }

    #[inline(always)]
    fn enter(
        &self,
        history: &AccessHistory,
        (access, key): (&MemoryAccess, Option<AccessKey>),
        place: StoragePart,
        flags: u64,
    ) {
        let (check, command) = (self.check, self.enqueued.command);
        if let AccessKind::Unmap(pointer) = access.kind {
            history.unmap(place.view.serial, pointer, command);
        }
        let Some(role) = role_of(check, self.enqueued, access, flags, self.launch.clone()) else {
            return;
        };
        let new = PendingAccess {
            command: command.clone(),
            place,
            role,
        };
        let Some((new, conflicts)) =
            history.enter(new, key, self.enqueued.has_waited, conflict::exists)
        else {
            return;
        };
        if conflicts.is_partial {
            check.note_gap(Gap::Commands);
        }
        // While a call waited for a user event, other threads went on: what they did may follow it.
        if !conflicts.accesses.is_empty()
            && !check.notes.began_behind_user_event.get()
            && !check.found_error()
        {
            for earlier in conflicts.accesses {
                conflict::report_or_postpone(check, [earlier, new.clone()]);
            }
        }
    }
}
