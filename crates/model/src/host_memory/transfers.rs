//! Non-blocking transfers, until the program sees them end.

use super::fingerprint::{Fingerprint, Region};
use super::users::is_in_flight;
use super::{Found, HostMemory, Range, has_returned, overlap};
use crate::objects::{Memory, Object};
use crate::order::{Ancestry, Command};
use crate::rules::host_memory::host_memory_changed::HostMemoryChanged;
use crate::rules::host_memory::host_memory_freed::{HostMemoryFreed, Loss};
use crate::rules::host_memory::read_not_awaited::ReadNotAwaited;
use crate::touches::{Access, Enqueued, Extent, Target, Touch};
use crate::{Check, Fault, Frame, lock};
use clwhy_api::CallId;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// Beyond this the oldest is forgotten, which bounds the cost of a call.
const MOST_TRANSFERS: usize = 128;

struct Transfer {
    command: Command,
    region: Region,
    range: Range,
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
    list: VecDeque<Transfer>,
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
        let differs = |before| self.region.differs_from(before, host, is_there());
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

impl State {
    fn is_being_written(&self, range: &Range) -> bool {
        let writes =
            |it: &Transfer| it.fills && overlap(&it.range, range) && !it.command.has_ended();
        !self.other_writers.has_ended() || self.list.iter().any(writes)
    }

    fn add(&mut self, new: Transfer) {
        let is_covered = |old: &Transfer| {
            old.range == new.range
                && old.fills == new.fills
                && old.command.happens_before(&new.command)
        };
        self.list
            .retain(|old| !old.command.has_ended() && !is_covered(old));
        if self.list.len() == MOST_TRANSFERS
            && let Some(oldest) = self.list.pop_front().filter(|it| it.fills)
        {
            self.other_writers.merge(&oldest.command.ancestry());
        }
        self.list.push_back(new);
    }
}

impl Transfers {
    pub fn exist(&self) -> bool {
        self.exist.load(Ordering::Acquire)
    }

    fn update<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let mut state = lock(&self.state);
        let result = change(&mut state);
        self.exist.store(!state.list.is_empty(), Ordering::Release);
        result
    }

    fn each(&self, visit: impl FnMut(&mut Transfer)) {
        if self.exist() {
            lock(&self.state).list.iter_mut().for_each(visit);
        }
    }

    /// Also keeps the caller from returning, and reusing memory, while another thread examines it.
    pub fn forget_the_ended(&self) {
        self.update(|state| state.list.retain(|it| !it.command.has_ended()));
    }

    /// OpenCL itself may change these addresses from now on.
    pub fn allow_change(&self, range: &Range) {
        self.each(|it| {
            if overlap(&it.range, range) {
                it.fingerprint = None;
            }
        });
    }

    pub fn mark_reported(&self, command: &Command) {
        self.each(|it| it.awaited |= it.command.is(command));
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
        check.model.host_memory.transfers.each(|it| {
            if overwrites && overlap(&it.range, &range) {
                it.examine(check, found);
                it.fingerprint = None;
            } else if it.range == range {
                it.examine(check, found);
            }
        });
    }
}

pub fn before_wait(check: &Check, found: &mut Found) {
    let awaited = check.awaited();
    check.model.host_memory.transfers.each(|it| {
        if awaited.includes(&it.command) {
            it.awaited = true;
            it.examine(check, found);
        }
    });
}

/// A program may poll without pause, so the looks get rarer.
pub fn before_poll(check: &Check, polled: &Ancestry, found: &mut Found) {
    check.model.host_memory.transfers.each(|it| {
        if polled.includes(&it.command) {
            it.polls += 1;
            if it.polls.is_power_of_two() {
                it.examine(check, found);
            }
        }
    });
}

/// Whether the command may write to host memory that its arguments do not delimit.
fn writes_anywhere(check: &Check, touches: &[Touch]) -> bool {
    let is_open_ended = |touch: &Touch| match (&touch.target, touch.access) {
        (Target::Host(_), _) => touch.extent == Extent::Any,
        (_, Access::Map(_)) => !check.blocks(),
        _ => false,
    };
    let is_extension = check.id.twin().spec().dispatch_slot.is_none();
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
    memory.transfers.update(|state| state.add(transfer));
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
        while let Some(index) = state.list.iter().position(|it| overlap(&it.range, range)) {
            lost.extend(
                state
                    .list
                    .remove(index)
                    .filter(|it| it.is_in_flight(memory)),
            );
        }
    });
    // One release is one mistake, however many pieces of the block are under way.
    if let Some(transfer) = lost.first()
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
