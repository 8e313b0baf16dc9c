//! Commands that may touch the same bytes at the same time, or bytes that are mapped.
//!
//! Each storage has a [`AccessHistory`] of the accesses that may be in flight. A new access conflicts with an
//! earlier one that does not precede it, if one of the two may write. What a kernel does with an
//! argument is left to its source, so a conflict is a deferred check.

mod alias;
mod conflict;
mod place;
mod release;

pub use alias::{MOST_SHARERS, note_sharing};
pub use conflict::weigh_again;
pub use release::{note_destructor, note_refused_unmap, open_mappings, released, svm_freed};

use super::accesses::Enqueued;
use crate::geometry::{Extent, Span};
use crate::rules::process::gap::Gap;
use crate::state::objects::{
    AccessKind, Context, Kernel, Memory, MemoryAccess, Ref, SvmBlock, Target,
};
use crate::state::races::{AccessHistory, PendingAccess, StoragePart};
use crate::state::setting::Setting;
use crate::{Check, lock};
use clwhy_launch::Launch;
use place::{in_memory, in_svm, role_of};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

struct AccessRecorder<'a> {
    check: &'a Check<'a>,
    enqueued: &'a Enqueued<'a>,
    context: Ref<'a, Context>,
    launch: Option<Arc<Launch>>,
}

#[inline]
pub fn follow(check: &Check, enqueued: &Enqueued) -> Option<()> {
    enqueued.accesses.first()?;
    alias::within_command(check, enqueued);
    alias::across_objects(check, enqueued);
    let context = check.context()?;
    let kernel = enqueued.kernel.filter(|_| !context.races.has_one_chain());
    let recorder = AccessRecorder {
        check,
        enqueued,
        context,
        launch: kernel
            .and_then(|it| check.launch_outline(&it))
            .map(Arc::new),
    };
    for access in enqueued.accesses {
        if check.model.avoids_fast_paths || recorder.renew(access) != Some(true) {
            recorder.access(access);
        }
    }
    Some(())
}

impl AccessRecorder<'_> {
    #[inline]
    fn renew(&self, access: &MemoryAccess) -> Option<bool> {
        let Target::Memory(object) = &access.target else {
            return None;
        };
        let identity = self.enqueued.kernel?.facts.identity;
        let argument = (identity, access.argument?, object.serial);
        let history = &object.typed::<Memory>()?.root().0.detail.races.history;
        Some(history.renew(self.enqueued.command, argument, self.launch.as_ref()))
    }

    #[inline(never)]
    fn access(&self, access: &MemoryAccess) -> Option<()> {
        match &access.target {
            Target::Memory(object) => {
                let memory = object.typed::<Memory>()?;
                let holder = &memory.root().0.detail.races;
                match access.kind {
                    AccessKind::Map(_) => {}
                    AccessKind::Unmap(it) => memory.races.latest_unmapped.store(it.0, Relaxed),
                    _ => holder.has_worked.store(true, Relaxed),
                }
                let place = in_memory(self.check.host, memory, access.extent)?;
                self.enter(&holder.history, access, place, memory.flags)
            }
            Target::Svm(block) => {
                let known = lock(&self.context.races.svm).get(&block.start)?.clone();
                let maps = matches!(access.kind, AccessKind::Map(_));
                (!(maps && known.fine_grained)).then_some(())?;
                let place = StoragePart {
                    is_host_side: self.enqueued.kernel.is_none()
                        && self.check.operands.objects.len() > 1,
                    ..in_svm(block, self.reach(block, access))?
                };
                self.enter(&known.history, access, place, 0)
            }
            Target::Host(pointer) => {
                matches!(access.kind, AccessKind::Read | AccessKind::Write).then_some(())?;
                let place = StoragePart::in_host(*pointer, access.extent)?;
                self.enter(&self.check.model.races.host, access, place, 0)
            }
        }
    }

    /// An SVM argument reaches from its pointer to the end of the block.
    fn reach(&self, block: &SvmBlock, access: &MemoryAccess) -> Extent {
        let setting = |kernel: Ref<Kernel>| kernel.settings().nth(access.argument? as usize);
        match self.enqueued.kernel.and_then(setting) {
            Some((_, Setting::Svm(pointer))) => {
                let offset = pointer.0.wrapping_sub(block.start.0);
                Extent::Bytes(Span::new(offset, block.size.saturating_sub(offset)))
            }
            _ => access.extent,
        }
    }

    fn enter(
        &self,
        history: &AccessHistory,
        access: &MemoryAccess,
        place: StoragePart,
        flags: u64,
    ) -> Option<()> {
        let (check, command) = (self.check, self.enqueued.command);
        if let AccessKind::Unmap(pointer) = access.kind {
            history.unmap(place.view.serial, pointer, command);
        }
        let role = role_of(check, self.enqueued, access, flags, self.launch.clone())?;
        let new = PendingAccess {
            command: command.clone(),
            place,
            role,
        };
        let conflicts = history.enter(&new, check.blocks());
        if conflicts.is_partial {
            check.note_gap(Gap::Commands);
        }
        // While a call waited for a user event, other threads went on: what they did may follow it.
        if !conflicts.accesses.is_empty()
            && !check.notes.began_behind_user_event.get()
            && !check.found_error()
        {
            for earlier in conflicts.accesses {
                conflict::weigh(check, [earlier, new.clone()]);
            }
        }
        Some(())
    }
}
