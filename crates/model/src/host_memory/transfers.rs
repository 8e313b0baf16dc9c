//! Non-blocking transfers, until the program sees them end.

use super::fingerprint::{Fingerprint, Region};
use super::pending::{Pending, Shelf};
use super::users::is_in_flight;
use super::{Found, HostMemory, Range, has_returned};
use crate::objects::{Memory, Object};
use crate::order::{Ancestry, Command};
use crate::rules::host_memory::host_memory_changed::HostMemoryChanged;
use crate::rules::host_memory::host_memory_freed::{HostMemoryFreed, Loss};
use crate::rules::host_memory::read_not_awaited::ReadNotAwaited;
use crate::rules::process::gap::Gap;
use crate::touches::{Access, Enqueued, Extent, Target, Touch};
use crate::{Check, Fault, Frame, lock};
use clwhy_api::CallId;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// Beyond this one is forgotten for each new one, and the run says so.
const MOST_TRANSFERS: usize = 1 << 16;
/// What a call spends on transfers that a later wait or sweep will come to in any case.
const MOST_LOOKS: usize = 128;

pub struct Transfer {
    pub command: Command,
    region: Region,
    pub range: Range,
    /// Whether the host memory is its destination.
    fills: bool,
    /// The buffer or image at its other end.
    memory: Option<Arc<Object>>,
    /// Of a source that nothing is entitled to change.
    fingerprint: Option<Fingerprint>,
    /// The host will tell before the memory is freed.
    watched: bool,
    frame: Option<Frame>,
    /// Some thread has begun to wait for it, or the want of a wait has been reported.
    awaited: bool,
    polls: u64,
}

#[derive(Default)]
struct State {
    list: Pending,
    /// Commands that may write to host memory, and that the list does not hold.
    other_writers: Ancestry,
}

#[derive(Default)]
pub struct Transfers {
    state: Mutex<State>,
    /// Spares the lock to programs that only make blocking transfers.
    exist: AtomicBool,
}

impl Transfer {
    fn is_in_flight(&self, memory: &HostMemory) -> bool {
        let other_end = self.memory.as_deref();
        is_in_flight(&self.command) && !other_end.is_some_and(|it| memory.may_be_destroyed(it))
    }

    fn lost(&self, loss: Loss) -> Fault {
        let (size, fills) = (self.region.size(), self.fills);
        HostMemoryFreed::Transfer { size, fills, loss }.into()
    }

    /// Looks at the memory now, and reports each fault once.
    fn examine(&mut self, check: &Check, found: &mut Found) {
        let (host, start) = (check.host, self.region.start());
        if self.command.may_have_ended() {
            return;
        }
        let is_there = || {
            self.watched
                || self
                    .frame
                    .is_some_and(|it| host.frame_holding(start) == Some(it))
        };
        let differs = |before| self.region.differs_from(before, check, is_there());
        let fault = if self.frame.is_some_and(|it| has_returned(host, start, it)) {
            self.lost(Loss::Returned(check.site()))
        } else if self.fingerprint.is_some_and(differs) {
            let (size, seen) = (self.region.size(), check.site());
            HostMemoryChanged::Transfer { size, seen }.into()
        } else {
            return;
        };
        (self.frame, self.fingerprint) = (None, None);
        // Asked last, since another thread may have seen the end meanwhile.
        if self.is_in_flight(&check.model.host_memory) {
            found.push((self.command.site, fault));
        }
    }
}

impl Transfer {
    /// A destination that has only a supposed end still explains a change.
    fn is_over(&self) -> bool {
        self.command.has_ended() || (!self.fills && self.command.may_have_ended())
    }

    fn shelf(&self) -> Shelf {
        match (self.fills, self.fingerprint) {
            (true, _) => Shelf::Destinations,
            (false, Some(_)) => Shelf::Guarded,
            (false, None) => Shelf::OtherSources,
        }
    }
}

impl State {
    fn is_being_written(&self, range: &Range) -> bool {
        let mut writers = self.list.overlapping(Shelf::Destinations, range);
        !self.other_writers.has_ended() || writers.any(|it| !it.command.has_ended())
    }

    /// Returns whether one that is in flight had to make room.
    fn add(&mut self, new: Transfer) -> bool {
        let is_covered = |old: &mut Transfer| {
            old.is_over()
                || (old.range == new.range
                    && old.fills == new.fills
                    && old.command.happens_before(&new.command))
        };
        for shelf in Pending::SHELVES {
            (self.list).take_within(shelf, &new.range, MOST_LOOKS, is_covered);
        }
        self.list.sweep(4, Transfer::is_over);
        let is_full = self.list.len() >= MOST_TRANSFERS;
        let dropped = is_full.then(|| self.list.remove_first()).flatten();
        if let Some(dropped) = dropped.as_ref().filter(|it| it.fills) {
            self.other_writers.merge(&dropped.command.ancestry());
        }
        let shelf = new.shelf();
        self.list.add(new, shelf);
        dropped.is_some_and(|it| is_in_flight(&it.command))
    }

    /// Drops the fingerprints of the sources there, after a last `look` at each.
    fn unguard(&mut self, range: &Range, mut look: impl FnMut(&mut Transfer)) {
        for mut it in (self.list).take_within(Shelf::Guarded, range, usize::MAX, |_| true) {
            look(&mut it);
            it.fingerprint = None;
            self.list.add(it, Shelf::OtherSources);
        }
    }
}

impl Transfers {
    pub fn exist(&self) -> bool {
        self.exist.load(Ordering::Acquire)
    }

    fn update<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let mut state = lock(&self.state);
        let result = change(&mut state);
        self.exist.store(state.list.len() > 0, Ordering::Release);
        result
    }

    fn visit(&self, visit: impl FnOnce(&mut State)) {
        if self.exist() {
            visit(&mut lock(&self.state));
        }
    }

    /// Also keeps the caller from returning, and reusing memory, while another thread examines it.
    pub fn forget_the_ended(&self) {
        self.update(|state| state.list.sweep(MOST_LOOKS, Transfer::is_over));
    }

    /// OpenCL itself may change these addresses from now on.
    pub fn allow_change(&self, range: &Range) {
        self.visit(|state| state.unguard(range, |_| {}));
    }

    pub fn mark_reported(&self, command: &Command) {
        self.visit(|state| state.list.of(command).for_each(|it| it.awaited = true));
    }

    pub fn is_being_written(&self, range: &Range) -> bool {
        lock(&self.state).is_being_written(range)
    }
}

/// The last chance to look at a source that this command overwrites, or takes the place of.
pub fn before_command(check: &Check, touches: &[Touch], found: &mut Found) {
    for touch in touches {
        let Some(range) = Region::of(touch).map(|region| region.range()) else {
            continue;
        };
        let overwrites = touch.access != Access::Read;
        check.model.host_memory.transfers.visit(|state| {
            if overwrites {
                state.unguard(&range, |it| it.examine(check, found));
            }
            for shelf in Pending::SHELVES {
                state.list.take_within(shelf, &range, MOST_LOOKS, |it| {
                    if overwrites || it.range == range {
                        it.examine(check, found);
                    }
                    false
                });
            }
        });
    }
}

pub fn before_wait(check: &Check, found: &mut Found) {
    let awaited = check.awaited();
    check.model.host_memory.transfers.visit(|state| {
        state.list.each_among(&awaited, |it| {
            it.awaited = true;
            it.examine(check, found);
            true
        })
    });
}

/// A program may poll without pause, so the looks get rarer. Each transfer has at least one.
pub fn before_poll(check: &Check, polled: &Ancestry, found: &mut Found) {
    let mut looks = 0;
    check.model.host_memory.transfers.visit(|state| {
        state.list.each_among(polled, |it| {
            (it.polls, looks) = (it.polls + 1, looks + 1);
            if it.polls.is_power_of_two() {
                it.examine(check, found);
            }
            it.polls == 1 || looks < MOST_LOOKS
        })
    });
}

/// Whether the command may write to host memory that its arguments do not delimit.
fn writes_anywhere(check: &Check, touches: &[Touch]) -> bool {
    let is_open_ended = |touch: &Touch| match (&touch.target, touch.access) {
        (Target::Host(_), _) => touch.extent == Extent::Any,
        (_, Access::Map(_)) => !check.blocks(),
        _ => false,
    };
    let is_extension = check.id.core().spec().dispatch_slot.is_none();
    is_extension || check.id == CallId::clEnqueueNativeKernel || touches.iter().any(is_open_ended)
}

pub fn enqueued(check: &Check, enqueued: &Enqueued) {
    let transfers = &check.model.host_memory.transfers;
    if writes_anywhere(check, enqueued.touches) {
        transfers.update(|state| state.other_writers.merge(&enqueued.command.ancestry()));
        transfers.allow_change(&(0..u64::MAX));
    }
    for touch in enqueued.touches {
        if let (Target::Memory(object), Access::Unmap(pointer)) = (&touch.target, touch.access) {
            let size = object.typed::<Memory>().and_then(|it| it.buffer_size());
            transfers
                .allow_change(&(pointer.0..pointer.0.saturating_add(size.unwrap_or(u64::MAX))));
        } else if let (Some(region), Access::Read | Access::Write) =
            (Region::of(touch), touch.access)
            && !check.blocks()
        {
            begin(check, enqueued, region, touch.access == Access::Write);
        }
    }
}

fn begin(check: &Check, enqueued: &Enqueued, region: Region, fills: bool) {
    let (host, memory) = (check.host, &check.model.host_memory);
    let (start, range) = (region.start(), region.range());
    // Behind a user event, the program may fill the source in before it lets the command start.
    let must_stay = !fills
        && !enqueued.command.is_gated()
        && !memory.backings.cover(&range)
        && !memory.transfers.is_being_written(&range);
    let frame = host.frame_holding(start);
    let transfer = Transfer {
        command: enqueued.command.clone(),
        region,
        range,
        fills,
        memory: enqueued
            .touches
            .iter()
            .find_map(|touch| match &touch.target {
                Target::Memory(object) => Some(object.clone()),
                _ => None,
            }),
        fingerprint: must_stay.then(|| region.fingerprint(check, true)).flatten(),
        watched: frame.is_none() && host.watch(start, region.range().end - start.0),
        frame,
        awaited: false,
        polls: 0,
    };
    if memory.transfers.update(|state| state.add(transfer)) {
        check.note_gap(Gap::Transfers);
    }
}

pub fn release(
    memory: &HostMemory,
    range: &Range,
    loss: &dyn Fn() -> Option<Loss>,
    found: &mut Found,
) {
    if !memory.transfers.exist() {
        return;
    }
    let mut lost = Vec::new();
    memory.transfers.update(|state| {
        for shelf in Pending::SHELVES {
            lost.extend(state.list.take_within(shelf, range, usize::MAX, |_| true));
        }
    });
    // One release is one mistake, however many pieces of the block are under way.
    if let Some(transfer) = lost
        .iter()
        .filter(|it| it.is_in_flight(memory))
        .min_by_key(|it| it.command.position())
        && let Some(loss) = loss()
    {
        found.push((transfer.command.site, transfer.lost(loss)));
    }
}

pub fn never_awaited(memory: &HostMemory) -> Found {
    // A signal handler may exit while its thread holds the lock.
    let Ok(state) = memory.transfers.state.try_lock() else {
        return Found::new();
    };
    let reads = state
        .list
        .iter()
        .filter(|it| it.fills && !it.awaited && it.is_in_flight(memory));
    let fault = |it: &Transfer| {
        ReadNotAwaited::Never {
            size: it.region.size(),
        }
        .into()
    };
    reads.map(|it| (it.command.site, fault(it))).collect()
}
