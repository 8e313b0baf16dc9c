//! The program's own use of memory that a non-blocking read or map has yet to deliver.
//!
//! Watchpoints on a few of its words tell of that. They cost system calls, so only the first command
//! from each place gets them. A driver may copy on the calling thread, so what they note during a
//! call is dropped.

use super::{EarlierFaults, has_returned, report};
use crate::geometry::Extent;
use crate::rules::host_memory::read_not_awaited;
use crate::state::host_memory::{Delivery, HostMemory};
use crate::state::objects::{AccessKind, Memory, MemoryAccess, Target};
use crate::state::region::{Range, Region};
use crate::track::accesses::Enqueued;
use crate::{Check, lock};
use clwhy_api::Address;
use clwhy_api::constants::CL_MEM_USE_HOST_PTR;

/// From this size on, no function that reads beyond a neighbouring string gets to the middle.
const INNER_FROM: u64 = 1024;

/// The start and size of the first two and the last of the aligned words that make up the range.
fn watched_words(range: &Range) -> Vec<(u64, u64)> {
    let widest = |edge: u64, room: u64| {
        let mut sizes = [8, 4, 2, 1].into_iter();
        sizes.find(|size| edge.is_multiple_of(*size) && *size <= room)
    };
    let (mut words, mut start) = (Vec::new(), range.start);
    while let Some(size) = widest(start, range.end - start).filter(|_| words.len() < 2) {
        words.push((start, size));
        start += size;
    }
    words.extend(widest(range.end, range.end - start).map(|size| (range.end - size, size)));
    words
}

/// The host memory that the command delivers, if that is one run of bytes and nothing else lends it.
fn destination(enqueued: &Enqueued, access: &MemoryAccess) -> Option<Range> {
    let region = match (&access.target, access.kind, access.extent) {
        (Target::Host(_), AccessKind::Write, _) => access.host_region()?,
        (Target::Memory(object), AccessKind::Map(_), Extent::Bytes(span)) => {
            let memory = object.typed::<Memory>()?;
            let is_lent = memory.flags & CL_MEM_USE_HOST_PTR != 0
                || object.owner_as::<Memory>().is_some()
                || !lock(&memory.mappings).is_empty();
            Region::bytes(enqueued.returned, span.size).filter(|_| !is_lent)?
        }
        _ => return None,
    };
    let range = region.range();
    (range.end - range.start == region.size()).then_some(range)
}

pub fn enqueued(check: &Check, enqueued: &Enqueued) {
    let (deliveries, command) = (&check.model.host_memory.deliveries, enqueued.command);
    if let [only] = enqueued.accesses
        && let AccessKind::Unmap(pointer) = only.kind
    {
        deliveries.release(&(pointer.0..pointer.0.saturating_add(1)));
    }
    if enqueued.kernel.is_none()
        && !check.blocks()
        && let Some(range) = (enqueued.accesses.iter()).find_map(|it| destination(enqueued, it))
        // Behind a user event, the memory is the program's until it lets the command start.
        && !command.awaits_user_event()
        && deliveries.is_first_from(command.site)
        // A callback returns into its driver, whose accesses would count.
        && !check.host.is_called_by_driver()
    {
        watch(check, enqueued, range);
    }
}

fn watch(check: &Check, enqueued: &Enqueued, range: Range) {
    let at_edges = watched_words(&range).into_iter().map(|it| (it, false));
    let middle =
        (range.end - range.start >= INNER_FROM).then(|| (range.start.midpoint(range.end), 1));
    let words = at_edges.chain(middle.map(|it| (it, true)));
    let watch = |((start, size), is_inner)| check.host.watchpoint(Address(start), size, is_inner);
    let delivery = Delivery {
        command: enqueued.command.clone(),
        maps: enqueued.returned.0 == range.start,
        frame: check.host.frame_holding(Address(range.start)),
        thread: check.host.thread(),
        depth: 1,
        watchpoints: words.map_while(watch).collect(),
        range,
    };
    if !delivery.watchpoints.is_empty() {
        let deliveries = &check.model.host_memory.deliveries;
        deliveries.list.update(|all| all.push(delivery));
    }
}

#[inline]
pub fn before_call(check: &Check) {
    let memory = &check.model.host_memory;
    if memory.deliveries.list.exist() {
        report(check, take_hits(check, memory));
    }
}

#[cold]
fn take_hits(check: &Check, memory: &HostMemory) -> EarlierFaults {
    let (thread, mut hits) = (check.host.thread(), Vec::new());
    memory.deliveries.list.retain(|it| {
        if it.thread != thread {
            return true;
        }
        it.depth += 1;
        let Some(hit) = it.take_hit().filter(|_| it.depth == 1) else {
            return true;
        };
        let delivery = Delivery {
            command: it.command.clone(),
            range: it.range.clone(),
            watchpoints: Vec::new(),
            ..*it
        };
        hits.push((delivery, hit));
        false
    });
    let mut found = EarlierFaults::new();
    for (it, hit) in hits {
        let is_gone = |frame| has_returned(check.host, Address(it.range.start), frame);
        if !it.frame.is_some_and(is_gone)
            && let Err(fault) =
                read_not_awaited::check_use(&it, memory, || check.host.stack_at(hit))
        {
            memory.transfers.mark_reported(&it.command);
            found.push((it.command.site, fault.into()));
        }
    }
    found
}

#[inline]
pub fn after_call(check: &Check) {
    check.model.host_memory.deliveries.list.retain(|it| {
        if it.thread == check.host.thread() {
            it.depth = it.depth.saturating_sub(1);
            it.take_hit();
        }
        it.command.is_in_flight()
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn watched_words_are_aligned_apart_and_reach_both_ends() {
        for (start, size) in (64..80).flat_map(|start| (1..40).map(move |size| (start, size))) {
            let words = watched_words(&(start..start + size));
            let (last, width) = words[words.len() - 1];
            assert_eq!((words[0].0, last + width), (start, start + size));
            assert!(words.iter().all(|(at, size)| at % size == 0));
            assert!(words.windows(2).all(|it| it[0].0 + it[0].1 <= it[1].0));
        }
    }
}
