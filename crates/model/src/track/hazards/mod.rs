//! Commands that may touch the same bytes at the same time, or bytes that are mapped.
//!
//! Each storage has a [`History`] of the uses that may be in flight. A new use clashes with an
//! earlier one that does not precede it, if one of the two may write. What a kernel does with an
//! argument is left to its source, so a clash is a deferred check.

mod alias;
mod clash;
mod place;
mod release;

pub use alias::{MOST_SHARERS, note_sharing};
pub use clash::weigh_again;
pub use release::{note_destructor, note_refused_unmap, open_mappings, released, svm_freed};

use super::touches::Enqueued;
use crate::geometry::{Extent, Span};
use crate::rules::process::gap::Gap;
use crate::state::hazards::{History, StoragePart, Use};
use crate::state::objects::{Access, Context, Kernel, Memory, Ref, SvmBlock, Target, Touch};
use crate::state::setting::Setting;
use crate::{Check, lock};
use clwhy_launch::usage::Launch;
use place::{in_memory, in_svm, role_of};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

struct Follower<'a> {
    check: &'a Check<'a>,
    enqueued: &'a Enqueued<'a>,
    context: Ref<'a, Context>,
    launch: Option<Arc<Launch>>,
}

#[inline]
pub fn follow(check: &Check, enqueued: &Enqueued) -> Option<()> {
    enqueued.touches.first()?;
    alias::within_command(check, enqueued);
    alias::across_objects(check, enqueued);
    let context = check.context()?;
    let kernel = enqueued.kernel.filter(|_| !context.hazards.has_one_lane());
    let follower = Follower {
        check,
        enqueued,
        context,
        launch: kernel
            .and_then(|it| check.launch_numbers(&it))
            .map(Arc::new),
    };
    for touch in enqueued.touches {
        if check.model.avoids_fast_paths || follower.renew(touch) != Some(true) {
            follower.touch(touch);
        }
    }
    Some(())
}

impl Follower<'_> {
    #[inline]
    fn renew(&self, touch: &Touch) -> Option<bool> {
        let Target::Memory(object) = &touch.target else {
            return None;
        };
        let identity = self.enqueued.kernel?.facts.identity;
        let argument = (identity, touch.argument?, object.serial);
        let history = &object.typed::<Memory>()?.root().0.detail.hazards.history;
        Some(history.renew(self.enqueued.command, argument, self.launch.as_ref()))
    }

    #[inline(never)]
    fn touch(&self, touch: &Touch) -> Option<()> {
        match &touch.target {
            Target::Memory(object) => {
                let memory = object.typed::<Memory>()?;
                let holder = &memory.root().0.detail.hazards;
                match touch.access {
                    Access::Map(_) => {}
                    Access::Unmap(it) => memory.hazards.latest_unmapped.store(it.0, Relaxed),
                    _ => holder.has_worked.store(true, Relaxed),
                }
                let place = in_memory(self.check.host, memory, touch.extent)?;
                self.enter(&holder.history, touch, place, memory.flags)
            }
            Target::Svm(block) => {
                let known = lock(&self.context.hazards.svm).get(&block.start)?.clone();
                let maps = matches!(touch.access, Access::Map(_));
                (!(maps && known.fine_grained)).then_some(())?;
                let place = StoragePart {
                    is_host_side: self.enqueued.kernel.is_none()
                        && self.check.operands.objects.len() > 1,
                    ..in_svm(block, self.reach(block, touch))?
                };
                self.enter(&known.history, touch, place, 0)
            }
            Target::Host(pointer) => {
                matches!(touch.access, Access::Read | Access::Write).then_some(())?;
                let place = StoragePart::in_host(*pointer, touch.extent)?;
                self.enter(&self.check.model.hazards.host, touch, place, 0)
            }
        }
    }

    /// An SVM argument reaches from its pointer to the end of the block.
    fn reach(&self, block: &SvmBlock, touch: &Touch) -> Extent {
        let setting = |kernel: Ref<Kernel>| kernel.settings().nth(touch.argument? as usize);
        match self.enqueued.kernel.and_then(setting) {
            Some((_, Setting::Svm(pointer))) => {
                let offset = pointer.0.wrapping_sub(block.start.0);
                Extent::Bytes(Span::new(offset, block.size.saturating_sub(offset)))
            }
            _ => touch.extent,
        }
    }

    fn enter(
        &self,
        history: &History,
        touch: &Touch,
        place: StoragePart,
        flags: u64,
    ) -> Option<()> {
        let (check, command) = (self.check, self.enqueued.command);
        if let Access::Unmap(pointer) = touch.access {
            history.unmap(place.view.serial, pointer, command);
        }
        let role = role_of(check, self.enqueued, touch, flags, self.launch.clone())?;
        let new = Use {
            command: command.clone(),
            place,
            role,
        };
        let clashes = history.enter(&new, check.blocks());
        if clashes.is_partial {
            check.note_gap(Gap::Commands);
        }
        // While a call waited for a user event, other threads went on: what they did may follow it.
        if !clashes.uses.is_empty() && !check.notes.began_gated.get() && !check.found_error() {
            for earlier in clashes.uses {
                clash::weigh(check, [earlier, new.clone()]);
            }
        }
        Some(())
    }
}
