//! Non-blocking transfers, until the program sees them end.

use super::{EarlierFaults, collect, fingerprint, has_returned};
use crate::Check;
use crate::geometry::Extent;
use crate::rules::host_memory::{host_memory_changed, host_memory_freed};
use crate::rules::process::gap::Gap;
use crate::state::backing::Loss;
use crate::state::host_memory::{HostMemory, MOST_LOOKS, Pending, Transfer};
use crate::state::objects::{AccessKind, Memory, MemoryAccess, Target};
use crate::state::order::VectorClock;
use crate::state::region::{Range, Region};
use crate::track::accesses::Enqueued;
use clwhy_api::CallId;

/// The last chance to look at a source that this command overwrites, or takes the place of.
#[inline]
pub fn before_command(check: &Check, accesses: &[MemoryAccess], found: &mut EarlierFaults) {
    for access in accesses
        .iter()
        .filter(|_| check.model.host_memory.transfers.exist())
    {
        let Some(range) = access.host_region().map(|region| region.range()) else {
            continue;
        };
        let overwrites = access.kind != AccessKind::Read;
        check.model.host_memory.transfers.visit(|state| {
            if overwrites {
                state.unguard(&range, |it| examine(it, false, check, found));
            }
            state.list.each_within(&range, MOST_LOOKS, |it| {
                if overwrites || it.range == range {
                    examine(it, it.range == range, check, found);
                }
            });
        });
    }
}

pub fn before_wait(check: &Check, found: &mut EarlierFaults) {
    let awaited = check.awaited();
    check.model.host_memory.transfers.visit(|state| {
        state.list.each_among(&awaited, |it| {
            it.awaited = true;
            examine(it, false, check, found);
            true
        })
    });
}

/// A program may poll without pause, so the looks get rarer. Each transfer has at least one.
pub fn before_poll(check: &Check, polled: &VectorClock, found: &mut EarlierFaults) {
    let mut looks = 0;
    check.model.host_memory.transfers.visit(|state| {
        state.list.each_among(polled, |it| {
            (it.polls, looks) = (it.polls + 1, looks + 1);
            if it.polls.is_power_of_two() {
                examine(it, false, check, found);
            }
            it.polls == 1 || looks < MOST_LOOKS
        })
    });
}

/// Whether the command may write to host memory that its arguments do not delimit.
fn writes_anywhere(check: &Check, accesses: &[MemoryAccess]) -> bool {
    let is_open_ended = |access: &MemoryAccess| match (&access.target, access.kind) {
        (Target::Host(_), _) => access.extent == Extent::Any,
        (_, AccessKind::Map(_)) => !check.blocks(),
        _ => false,
    };
    let is_extension = check.id.core().spec().dispatch_slot.is_none();
    is_extension || check.id == CallId::clEnqueueNativeKernel || accesses.iter().any(is_open_ended)
}

pub fn enqueued(check: &Check, enqueued: &Enqueued) {
    let transfers = &check.model.host_memory.transfers;
    if writes_anywhere(check, enqueued.accesses) {
        transfers.update(|state| state.other_writers.merge(&enqueued.command.clock()));
        transfers.allow_change(&(0..u64::MAX));
    }
    for access in enqueued.accesses {
        if let (Target::Memory(object), AccessKind::Unmap(pointer)) = (&access.target, access.kind)
        {
            let size = object.typed::<Memory>().and_then(|it| it.buffer_size());
            transfers
                .allow_change(&(pointer.0..pointer.0.saturating_add(size.unwrap_or(u64::MAX))));
        } else if let (Some(region), AccessKind::Read | AccessKind::Write) =
            (access.host_region(), access.kind)
            && !check.blocks()
            && !matches!(access.target, Target::Host(it) if super::was_freed_svm(check, it))
        {
            begin(check, enqueued, region, access.kind == AccessKind::Write);
        }
    }
}

fn begin(check: &Check, enqueued: &Enqueued, region: Region, fills: bool) {
    let (host, memory) = (check.host, &check.model.host_memory);
    let (start, range) = (region.start(), region.range());
    // Behind a user event, the program may fill the source in before it lets the command start.
    let must_stay = !fills
        && !enqueued.command.awaits_user_event()
        && memory.backings.overlapping(&range).is_empty()
        && !memory.transfers.is_being_written(&range);
    let known = check
        .notes
        .unchanged_source
        .get()
        .filter(|it| it.0 == region);
    let known_or_new = || {
        known
            .map(|it| it.1)
            .or_else(|| fingerprint(check, &region, true))
    };
    let frame = host.frame_holding(start);
    let other_end = enqueued.accesses.iter().find_map(MemoryAccess::memory);
    let transfer = Transfer {
        command: enqueued.command.clone(),
        region,
        range,
        fills,
        memory: other_end.map(|it| it.object.clone()),
        fingerprint: must_stay.then(known_or_new).flatten(),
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
    found: &mut EarlierFaults,
) {
    if !memory.transfers.exist() {
        return;
    }
    let mut gone = Vec::new();
    memory.transfers.update(|state| {
        for class in Pending::CLASSES {
            gone.extend(state.list.take_within(class, range));
        }
    });
    let checked = host_memory_freed::check_transfers(&gone, memory, loss);
    collect(found, checked);
}

/// Looks at the memory now, and reports each fault once. It `is_given` if the call hands it to the driver.
fn examine(transfer: &mut Transfer, is_given: bool, check: &Check, found: &mut EarlierFaults) {
    let (host, memory) = (check.host, &check.model.host_memory);
    let (start, frame) = (transfer.region.start(), transfer.frame);
    if transfer.command.may_have_ended() {
        return;
    }
    if frame.is_some_and(|it| has_returned(host, start, it)) {
        transfer.stop_watching();
        let lost = std::slice::from_ref(&*transfer);
        let loss = Loss::Returned(check.site());
        let checked = host_memory_freed::check_transfers(lost, memory, || Some(loss));
        collect(found, checked);
    } else if transfer.fingerprint.is_some() && check.model.sees_host_writes() {
        let is_there =
            is_given || transfer.watched || frame.is_some() && host.frame_holding(start) == frame;
        let seen = || check.site();
        let checked = host_memory_changed::check_transfer(host, memory, transfer, is_there, seen);
        let unchanged = transfer.fingerprint.filter(|it| is_there && it.whole);
        (check.notes.unchanged_source).set(unchanged.map(|it| (transfer.region, it)));
        collect(found, checked);
    }
}
