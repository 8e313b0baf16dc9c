//! Commands that may touch the same bytes at the same time, or bytes that are mapped.
//!
//! Each storage has a [`History`] of the uses that may be in flight. A new use clashes with an
//! earlier one that does not precede it, if one of the two may write. What a kernel does with an
//! argument is left to its source, so a clash is handed over as a suspicion.
//!
//! A command that waits for a user event starts when the program says so, and the program may let
//! the other one end first. Such a clash is put off until the user event has been completed.

mod area;
mod history;
mod place;

pub use area::Area;
pub use place::{Place, ViewKind};

use crate::geometry::Span;
use crate::objects::{Context, Kernel, Memory, Ref, Setting, SvmBlock};
use crate::record::touches::{Access, Enqueued, Extent, Target, Touch};
use crate::rules::order::command_race::CommandRace;
use crate::rules::order::never_unmapped::NeverUnmapped;
use crate::rules::order::party::{Deed, Party};
use crate::rules::order::still_mapped::StillMapped;
use crate::{ArgumentUse, Check, Fault, Model, Site, lock};
use clwhy_api::constants::*;
use clwhy_api::usage::Launch;
use clwhy_api::{Address, CallId};
use history::{History, Role, Use};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

/// Beyond these, the oldest clash that was put off is forgotten.
const MOST_PUT_OFF: usize = 256;

#[derive(Default)]
pub struct OfMemory {
    /// Only that of the object that holds the bytes is used.
    history: History,
    /// Of an image that is made from a buffer.
    row_pitch: OnceLock<u64>,
    /// A command other than a map has touched it, so it is not just pinned host memory.
    has_worked: AtomicBool,
    has_destructor: AtomicBool,
}

#[derive(Default)]
pub struct OfContext {
    host: History,
    svm: Mutex<BTreeMap<Address, Arc<OfBlock>>>,
    /// One for each in-order queue that it has had, and two for any other.
    width: AtomicU32,
    put_off: Mutex<Vec<[Use; 2]>>,
}

struct OfBlock {
    history: History,
    fine_grained: bool,
}

impl OfContext {
    pub fn note_queue(&self, in_order: bool) {
        self.width.fetch_add(if in_order { 1 } else { 2 }, Relaxed);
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

pub fn follow(check: &Check, enqueued: &Enqueued) -> Option<()> {
    enqueued.touches.first()?;
    let context = check.context()?;
    let side_by_side = context.hazards.width.load(Relaxed) > 1;
    let kernel = enqueued.kernel.filter(|_| side_by_side);
    let follower = Follower {
        check,
        enqueued,
        context,
        launch: kernel.and(None),
    };
    for touch in enqueued.touches {
        follower.touch(touch);
    }
    Some(())
}

impl Follower<'_> {
    fn touch(&self, touch: &Touch) -> Option<()> {
        match &touch.target {
            Target::Memory(object) => {
                let memory = object.typed::<Memory>()?;
                let holder = &place::root(memory).0.detail.hazards;
                if !matches!(touch.access, Access::Map(_) | Access::Unmap(_)) {
                    holder.has_worked.store(true, Relaxed);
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
                self.enter(&self.context.hazards.host, touch, place, 0)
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
        let role = match touch.access {
            Access::Read => Role::Reads,
            Access::Write => Role::Writes,
            Access::Unknown => Role::Argument {
                kernel: self.enqueued.kernel?.facts.clone(),
                index: touch.argument?,
                read_only: flags & CL_MEM_READ_ONLY != 0,
                launch: self.launch.clone(),
            },
            Access::Map(_) => Role::Maps {
                writes: touch.access.maps_for_writing(),
                pointer: match check.id {
                    CallId::clEnqueueSVMMap => Address(check.words[3]),
                    _ => self.enqueued.returned,
                },
                unmap: Arc::default(),
            },
            Access::Unmap(pointer) => {
                history.unmap(place.view.serial, pointer, command);
                return Some(());
            }
        };
        let new = Use {
            command: command.clone(),
            place,
            role,
        };
        let clashes = history.enter(&new, check.blocks());
        // While a call waited for a user event, other threads went on: what they did may follow it.
        if !clashes.is_empty() && !check.began_gated.get() && !check.found_error() {
            for earlier in clashes {
                weigh(check, self.context, [earlier, new.clone()]);
            }
        }
        Some(())
    }
}

fn weigh(check: &Check, context: Ref<Context>, clash: [Use; 2]) {
    let [earlier, later] = &clash;
    if earlier.may_be_over() || later.may_be_over() {
        return;
    }
    if !earlier.command.is_gated() && !later.command.is_gated() {
        return report(check, earlier, later);
    }
    let mut put_off = lock(&context.hazards.put_off);
    if put_off.len() == MOST_PUT_OFF {
        put_off.remove(0);
    }
    put_off.push(clash);
}

/// A user event has been given its status.
pub fn weigh_again(check: &Check) -> Option<()> {
    let context = check.context()?;
    let put_off = std::mem::take(&mut *lock(&context.hazards.put_off));
    for clash in put_off {
        weigh(check, context, clash);
    }
    Some(())
}

fn party(it: &Use) -> Party {
    let deed = match &it.role {
        Role::Reads => Deed::Reads,
        Role::Writes => Deed::Writes,
        Role::Maps { writes, .. } => Deed::Maps { writes: *writes },
        Role::Argument {
            kernel,
            index,
            launch,
            ..
        } => Deed::Launches(Box::new(ArgumentUse {
            launch: launch.as_deref().cloned(),
            ..ArgumentUse::new(kernel, *index)
        })),
    };
    Party {
        site: it.command.site,
        place: it.place,
        deed,
    }
}

fn report(check: &Check, earlier: &Use, later: &Use) {
    let key = |it: &Use, other: &Use| {
        let argument = match &it.role {
            Role::Argument { kernel, index, .. } => Some((kernel.identity, *index)),
            _ => None,
        };
        let (area, other) = (&it.place.area, &other.place.area);
        let relation = (area.covers(other), area.meets(other).is_some());
        (it.command.site, argument, it.may_write(), relation)
    };
    check.suspect_at((key(earlier, later), key(later, earlier)), || {
        let parties = [party(earlier), party(later)];
        let sees_all = check.model.sees_all();
        let fault: Fault = match earlier.is_map() {
            true => StillMapped {
                parties,
                unmap: earlier.last_command().map(|it| it.site),
                sees_all,
            }
            .into(),
            false => CommandRace {
                parties,
                same_queue: earlier.command.shares_queue_with(&later.command),
                sees_all,
            }
            .into(),
        };
        match later.command.site == check.site() {
            true => (check.full_site(), fault),
            false => (later.command.site, fault),
        }
    });
}

pub fn note_destructor(memory: Ref<Memory>) {
    memory.hazards.has_destructor.store(true, Relaxed);
}

/// Nothing of the program's keeps it any longer.
pub fn released(check: &Check, memory: Ref<Memory>) {
    let holder = place::root(memory).0;
    let history = &holder.hazards.history;
    report_mappings(check, history, memory.object.serial, is_staging(holder));
    if memory.hazards.has_destructor.load(Relaxed) {
        history.suppose_over();
    }
    if holder.is(memory) {
        history.clear();
    }
    // A parent that outlived its own release goes with the last object that was made from it.
    if let Some(parent) = memory.object.owner_as::<Memory>()
        && !parent.object.is_held()
    {
        released(check, parent);
    }
}

fn is_staging(holder: Ref<Memory>) -> bool {
    holder.flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR) != 0
        && !holder.hazards.has_worked.load(Relaxed)
}

pub fn svm_freed(check: &Check, context: Ref<Context>, start: Address) {
    let block = lock(&context.hazards.svm).remove(&start);
    if let Some(block) = block {
        report_mappings(check, &block.history, 0, false);
    }
}

fn report_mappings(check: &Check, history: &History, view: u64, is_staging: bool) {
    for mapping in history.take_mappings(view) {
        let site = mapping.command.site;
        check.suspect_at((site, is_staging), || {
            let fault = NeverUnmapped {
                mapping: party(&mapping),
                end: Some(check.site()),
                is_staging,
            };
            (site, fault.into())
        });
    }
}

impl Model {
    /// The mappings that are open as the program exits, one for each place that made any.
    pub fn open_mappings(&self) -> Vec<(Site, Fault)> {
        let mut open = Vec::new();
        for object in self.objects.live() {
            if let Some(memory) = object.typed::<Memory>() {
                let holder = place::root(memory).0;
                let mappings = holder.hazards.history.take_mappings(object.serial);
                open.extend(mappings.into_iter().map(|it| (it, is_staging(holder))));
            } else if let Some(context) = object.typed::<Context>() {
                let blocks: Vec<_> = lock(&context.hazards.svm).values().cloned().collect();
                let mappings = blocks.iter().flat_map(|it| it.history.take_mappings(0));
                open.extend(mappings.map(|it| (it, false)));
            }
        }
        let mut sites = FxHashSet::default();
        open.retain(|(mapping, _)| sites.insert(mapping.command.site));
        let fault = |(mapping, is_staging): (Use, bool)| {
            let fault = NeverUnmapped {
                mapping: party(&mapping),
                end: None,
                is_staging,
            };
            (mapping.command.site, fault.into())
        };
        open.into_iter().map(fault).collect()
    }
}
