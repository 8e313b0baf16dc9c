//! The host memory behind `CL_MEM_USE_HOST_PTR` objects.
//!
//! Freeing it is a fault only if a command needs it, then or later: many programs free it just
//! before they release the object.

use super::fingerprint::{Fingerprint, Region};
use super::users::Users;
use super::{Found, HostMemory, Range, has_returned, named_argument, overlap};
use crate::objects::{Kernel, Memory, Object, Ref};
use crate::rules::host_memory::Use;
use crate::rules::host_memory::host_memory_changed::HostMemoryChanged;
use crate::rules::host_memory::host_memory_freed::{HostMemoryFreed, Loss};
use crate::touches::{Access, Enqueued, Extent, Target, Touch};
use crate::{Check, Fault, Frame, Site, hazards, lock};
use clwhy_api::constants::{CL_MEM_READ_ONLY, CL_MEM_USE_HOST_PTR, CL_MEM_WRITE_ONLY};
use clwhy_api::queries::CL_MEM_SIZE;
use clwhy_api::{Address, CallId, Handle};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const SMALLEST_SWEEP: usize = 64;
/// A kernel may be launched without pause, so after this many uses the looks get rarer.
const EAGER_LOOKS: u64 = 8;

pub struct Backing {
    region: Region,
    /// The host will tell before the memory is freed.
    watched: bool,
    frame: Option<Frame>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    loss: Option<Loss>,
    users: Users,
    /// The users that may change the memory.
    changers: Users,
    mappings: u64,
    /// Something other than the object's own commands is entitled to change the memory.
    shared: bool,
    /// Taken at creation, and for a read-only buffer whenever nothing has a right to change it.
    fingerprint: Option<Fingerprint>,
    uses_since_fingerprint: u64,
    /// It is among [`Backings::due`].
    is_due: bool,
}

impl State {
    fn is_worth_a_look(&self) -> bool {
        let uses = self.uses_since_fingerprint;
        !self.shared
            && self.fingerprint.is_some()
            && (uses <= EAGER_LOOKS || uses.is_power_of_two())
    }
}

#[derive(Default)]
struct Index {
    /// By start and serial number.
    objects: BTreeMap<(u64, u64), Arc<Object>>,
    longest: u64,
    sweep_at: usize,
}

#[derive(Default)]
pub struct Backings {
    index: Mutex<Index>,
    exist: AtomicBool,
    /// Those to look at as the next wait begins.
    due: Mutex<Vec<Arc<Object>>>,
}

fn backing_of(object: &Arc<Object>) -> Option<&Backing> {
    object
        .typed::<Memory>()?
        .detail
        .backing
        .get()
        .map(Box::as_ref)
}

/// The object that was given the host pointer, if this one is it or was made from it.
fn root(mut object: &Arc<Object>) -> Option<(Ref<'_, Memory>, &Backing)> {
    while let Some(parent) = object.owner_as::<Memory>() {
        object = parent.object;
    }
    Some((object.typed()?, backing_of(object)?))
}

fn is_needed(object: &Arc<Object>) -> bool {
    object.is_held() || backing_of(object).is_some_and(|it| !lock(&it.state).users.have_ended())
}

impl Backings {
    pub fn exist(&self) -> bool {
        self.exist.load(Relaxed)
    }

    /// Takes out the objects that overlap `range` and that `visit` does not keep.
    fn retain_within(&self, range: &Range, mut visit: impl FnMut(&Arc<Object>, &Backing) -> bool) {
        if !self.exist() {
            return;
        }
        let mut index = lock(&self.index);
        let near = (range.start.saturating_sub(index.longest), 0)..(range.end, 0);
        let goes = |_: &_, object: &mut Arc<Object>| {
            let backing = backing_of(object).filter(|it| overlap(&it.region.range(), range));
            backing.is_some_and(|backing| !is_needed(object) || !visit(object, backing))
        };
        index.objects.extract_if(near, goes).for_each(drop);
    }

    /// Whether commands on some object may change these addresses.
    pub fn cover(&self, range: &Range) -> bool {
        let mut covered = false;
        self.retain_within(range, |_, _| {
            covered = true;
            true
        });
        covered
    }

    /// Something else may change these addresses too. Returns whether any object has them.
    fn share(&self, range: &Range) -> bool {
        let mut covered = false;
        self.retain_within(range, |_, backing| {
            lock(&backing.state).shared = true;
            covered = true;
            true
        });
        covered
    }

    fn insert(&self, range: Range, object: Arc<Object>) {
        self.exist.store(true, Relaxed);
        let mut index = lock(&self.index);
        index.longest = index.longest.max(range.end - range.start);
        index.objects.insert((range.start, object.serial), object);
        if index.objects.len() > index.sweep_at {
            index.objects.retain(|_, object| is_needed(object));
            index.sweep_at = SMALLEST_SWEEP.max(2 * index.objects.len());
        }
    }
}

pub fn created(check: &Check, handle: Handle) -> Option<()> {
    let (host, memory) = (check.host, &check.model.host_memory);
    (named_argument(check, "flags")? & CL_MEM_USE_HOST_PTR != 0).then_some(())?;
    let start = Address(named_argument(check, "host_ptr").filter(|it| *it != 0)?);
    let object = check.model.objects.get(check.cache, handle)?;
    let new = object.typed::<Memory>()?;
    let size = new
        .buffer_size()
        .or_else(|| host.ask(handle).number(CL_MEM_SIZE))?;
    let region = Region::bytes(start, size)?;
    let range = region.range();
    memory.transfers.allow_change(&range);
    let mut sharers = Vec::new();
    memory.backings.retain_within(&range, |object, backing| {
        sharers.push((object.clone(), backing.region.start().0));
        true
    });
    sharers.sort_by_key(|(it, _)| std::cmp::Reverse(it.serial));
    for (other, its_start) in sharers.iter().take(hazards::MOST_SHARERS) {
        hazards::note_sharing(check, [(new, start.0), (other.typed()?, *its_start)]);
    }
    // An image's rows may have gaps, which are the program's to change.
    let shared = memory.backings.share(&range)
        || new.image().is_some()
        || new.flags & CL_MEM_WRITE_ONLY != 0
        || memory.transfers.is_being_written(&range)
        || check.context()?.svm.containing(start).is_some();
    let state = State {
        shared,
        fingerprint: (!shared).then(|| region.fingerprint(check, true)).flatten(),
        ..State::default()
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

fn may_change(root: Ref<Memory>, touch: &Touch) -> bool {
    match touch.access {
        Access::Read => false,
        Access::Unknown => root.flags & CL_MEM_READ_ONLY == 0,
        _ => true,
    }
}

/// Only then does a change anywhere in the memory concern the command.
fn reads_all(root: Ref<Memory>, backing: &Backing, touch: &Touch) -> bool {
    matches!(&touch.target, Target::Memory(object) if Arc::ptr_eq(object, root.object))
        && match touch.extent {
            Extent::Bytes(span) => {
                touch.access == Access::Read && span.size == backing.region.size()
            }
            _ => touch.argument.is_some(),
        }
}

impl Backing {
    /// Whether the host has written behind OpenCL's back. Each change is told once.
    fn differs(&self, check: &Check, state: &mut State) -> bool {
        let differs = |it: &mut _| self.region.differs_from(*it, check, self.watched);
        state.is_worth_a_look() && state.fingerprint.take_if(differs).is_some()
    }

    fn was_changed(&self, check: &Check, root: Ref<Memory>, state: &mut State) -> bool {
        state.uses_since_fingerprint += 1;
        if state.fingerprint.is_some() || state.shared {
            return self.differs(check, state);
        }
        // What a kernel has written, a driver may copy back at any time.
        if root.flags & CL_MEM_READ_ONLY != 0 && state.mappings == 0 && state.changers.have_ended()
        {
            state.fingerprint = self.region.fingerprint(check, self.watched);
            state.uses_since_fingerprint = 0;
        }
        false
    }

    fn has_returned(&self, check: &Check) -> Option<Loss> {
        has_returned(check.host, self.region.start(), self.frame?)
            .then(|| Loss::Returned(check.site()))
    }

    fn lost(&self, root: &Object, loss: Loss, user: Use, in_flight: bool) -> (Site, Fault) {
        let fault = HostMemoryFreed::Backing {
            object: root.named(),
            loss,
            user,
            in_flight,
        };
        (root.born, fault.into())
    }
}

pub fn before_command(
    check: &Check,
    touches: &[Touch],
    kernel: Option<Ref<Kernel>>,
    found: &mut Found,
) {
    let backings = &check.model.host_memory.backings;
    if !backings.exist() {
        return;
    }
    for touch in touches.iter().filter(|touch| touch.access != Access::Read) {
        Region::of(touch).map(|region| backings.share(&region.range()));
    }
    // Some drivers for FPGAs have the program publish its changes by a migration.
    if check.id == CallId::clEnqueueMigrateMemObjects {
        for (_, backing) in check.operands.objects.iter().filter_map(root) {
            lock(&backing.state).shared = true;
        }
    }
    let user = || Use {
        site: check.site(),
        kernel: kernel.map(|kernel| kernel.facts.name.to_string()),
    };
    for touch in touches {
        let Target::Memory(object) = &touch.target else {
            continue;
        };
        let Some((root, backing)) = root(object) else {
            continue;
        };
        let returned = backing.has_returned(check);
        let mut state = lock(&backing.state);
        let loss = state.loss.or(returned);
        let changed = loss.is_none()
            && reads_all(root, backing, touch)
            && backing.was_changed(check, root, &mut state);
        if may_change(root, touch) {
            state.fingerprint = None;
        }
        drop(state);
        if let Some(loss) = loss {
            found.push(backing.lost(root.object, loss, user(), false));
        } else if changed {
            let object = root.named();
            check.raise(HostMemoryChanged::Backing { object });
        }
    }
}

/// Such an unmap has nothing to take from the host, and few programs wait for it.
fn ends_reading(object: &Arc<Object>, access: Access) -> bool {
    let (Access::Unmap(pointer), Some(memory)) = (access, object.typed::<Memory>()) else {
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
    for touch in enqueued.touches {
        if let Target::Memory(object) = &touch.target
            && let Some((root, backing)) = root(object)
        {
            let needs_memory = !ends_reading(object, touch.access);
            let mut state = lock(&backing.state);
            if needs_memory {
                state.users.add(enqueued);
            }
            if may_change(root, touch) {
                state.changers.add(enqueued);
                state.fingerprint = None;
            }
            match touch.access {
                Access::Map(_) => state.mappings += 1,
                Access::Unmap(_) => state.mappings = state.mappings.saturating_sub(1),
                _ => {}
            }
            let is_compared = reads_all(root, backing, touch) && state.is_worth_a_look();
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
        let returned = backing.has_returned(check);
        let mut state = lock(&backing.state);
        state.is_due = false;
        if state.loss.is_some() || memory.may_be_destroyed(&object) || state.users.have_ended() {
            continue;
        }
        let changed = returned.is_none() && backing.differs(check, &mut state);
        // Asked last, since another thread may have seen the end meanwhile.
        let user = (changed || returned.is_some()).then(|| state.users.in_flight(|_| true));
        found.extend(user.flatten().map(|user| match returned {
            Some(loss) => backing.lost(&object, loss, user, true),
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
            found.push(backing.lost(object, loss, user, true));
        }
    }
}
