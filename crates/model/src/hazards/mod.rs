//! Commands that may touch the same bytes at the same time, or bytes that are mapped.
//!
//! Each storage has a [`History`] of the uses that may be in flight. A new use clashes with an
//! earlier one that does not precede it, if one of the two may write. What a kernel does with an
//! argument is left to its source, so a clash is handed over as a suspicion.

mod alias;
mod archive;
mod area;
mod clash;
mod history;
mod place;
mod release;

pub use alias::{MOST_SHARERS, note_sharing};
pub use area::Area;
pub use clash::weigh_again;
pub use place::{Place, ViewKind};
pub use release::{note_destructor, note_refused_unmap, released, svm_freed};

use crate::geometry::Span;
use crate::objects::{Context, Kernel, Memory, Ref, Setting, SvmBlock};
use crate::rules::process::gap::Gap;
use crate::touches::{Access, Enqueued, Extent, Target, Touch};
use crate::{Check, lock, suspicion};
use clwhy_api::Address;
use clwhy_api::constants::*;
use clwhy_launch::usage::Launch;
use history::{History, Role, Use};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

#[derive(Default)]
pub struct OfMemory {
    /// Only that of the object that holds the bytes is used.
    history: History,
    /// Of an image that is made from a buffer.
    row_pitch: OnceLock<u64>,
    /// A command other than a map has touched it, so it is not just pinned host memory.
    has_worked: AtomicBool,
    has_destructor: AtomicBool,
    /// The pointer of its latest unmap.
    latest_unmapped: AtomicU64,
    shared: OnceLock<Box<alias::Shared>>,
}

#[derive(Default)]
pub struct OfProcess {
    host: History,
    put_off: Mutex<clash::PutOff>,
    /// Two objects have been given the same host memory.
    has_sharers: AtomicBool,
}

#[derive(Default)]
pub struct OfContext {
    svm: Mutex<BTreeMap<Address, Arc<OfBlock>>>,
    /// One for each in-order queue that it has had, and two for any other.
    width: AtomicU32,
}

struct OfBlock {
    history: History,
    fine_grained: bool,
}

impl OfMemory {
    #[inline]
    pub fn is_unused(&self) -> bool {
        self.history.is_empty()
    }
}

impl OfContext {
    pub fn note_queue(&self, in_order: bool) {
        self.width.fetch_add(if in_order { 1 } else { 2 }, Relaxed);
    }

    /// Whether all its commands follow each other.
    #[inline]
    pub fn has_one_lane(&self) -> bool {
        self.width.load(Relaxed) <= 1
    }

    /// A block with atomics is meant to be used from all sides at once, and is not followed.
    pub fn note_svm(&self, start: Address, flags: u64) {
        if flags & CL_MEM_SVM_ATOMICS == 0 {
            let block = OfBlock {
                history: History::default(),
                fine_grained: flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0,
            };
            lock(&self.svm).insert(start, Arc::new(block));
        }
    }
}

struct Follower<'a> {
    check: &'a Check<'a>,
    enqueued: &'a Enqueued<'a>,
    context: Ref<'a, Context>,
    launch: Option<Arc<Launch>>,
}

#[inline]
pub fn follow(check: &Check, enqueued: &Enqueued, is_repeat: bool) -> Option<()> {
    enqueued.touches.first()?;
    if !is_repeat {
        alias::within_command(check, enqueued);
    }
    alias::across_objects(check, enqueued);
    let context = check.context()?;
    let kernel = enqueued.kernel.filter(|_| !context.hazards.has_one_lane());
    let follower = Follower {
        check,
        enqueued,
        context,
        launch: kernel
            .and_then(|it| suspicion::launch(check, &it))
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
        let history = &place::root(object.typed()?).0.detail.hazards.history;
        Some(history.renew(self.enqueued.command, argument, self.launch.as_ref()))
    }

    #[inline(never)]
    fn touch(&self, touch: &Touch) -> Option<()> {
        match &touch.target {
            Target::Memory(object) => {
                let memory = object.typed::<Memory>()?;
                let holder = &place::root(memory).0.detail.hazards;
                match touch.access {
                    Access::Map(_) => {}
                    Access::Unmap(it) => memory.hazards.latest_unmapped.store(it.0, Relaxed),
                    _ => holder.has_worked.store(true, Relaxed),
                }
                let place = Place::in_memory(self.check.host, memory, touch.extent)?;
                self.enter(&holder.history, touch, place, memory.flags)
            }
            Target::Svm(block) => {
                let known = lock(&self.context.hazards.svm).get(&block.start)?.clone();
                let maps = matches!(touch.access, Access::Map(_));
                (!(maps && known.fine_grained)).then_some(())?;
                let place = Place {
                    is_host_side: self.enqueued.kernel.is_none()
                        && self.check.operands.objects.len() > 1,
                    ..Place::in_svm(block, self.reach(block, touch))?
                };
                self.enter(&known.history, touch, place, 0)
            }
            Target::Host(pointer) => {
                matches!(touch.access, Access::Read | Access::Write).then_some(())?;
                let place = Place::in_host(*pointer, touch.extent)?;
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

    fn enter(&self, history: &History, touch: &Touch, place: Place, flags: u64) -> Option<()> {
        let (check, command) = (self.check, self.enqueued.command);
        if let Access::Unmap(pointer) = touch.access {
            history.unmap(place.view.serial, pointer, command);
        }
        let role = Role::of(check, self.enqueued, touch, flags, self.launch.clone())?;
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
        if !clashes.uses.is_empty() && !check.began_gated.get() && !check.found_error() {
            for earlier in clashes.uses {
                clash::weigh(check, [earlier, new.clone()]);
            }
        }
        Some(())
    }
}
