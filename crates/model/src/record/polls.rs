//! Loops that ask for an event's status, and whether the program relies on them to see the end.
//!
//! A loop that stops before the end has a bound, and one that a wait follows likely has. Neither
//! needs no flush. So a loop that has seen an unflushed command end is judged by the next call.

use super::waits;
use crate::rules::order::unflushed_command::{Reliance, UnflushedCommand};
use crate::state::objects::{Event, Queue, Ref};
use crate::state::polls::Loop;
use crate::{Check, Fault, Model, Site, lock};
use clwhy_api::{CallId, Effect};
use std::sync::atomic::Ordering::Relaxed;

/// A loop that sees the end within so many queries may well have had a bound that it did not reach.
const FEW: u64 = 8;
/// After so many calls of any thread, the one that polled is taken not to wait any more.
const PATIENCE: u32 = 1000;
const MOST_UNJUDGED: usize = 64;

/// One query shows no wait, nor do queries between which the program gives the queue more work.
pub fn polled(check: &Check, event: Ref<Event>, has_ended: bool) -> Option<()> {
    if has_ended {
        check.host.note_wait(None);
    }
    waits::needs_program(event).then_some(())?;
    let (site, queue) = (check.site(), event.object.owner_as::<Queue>());
    let earlier = event
        .polls
        .count(site, queue.map_or(0, |it| it.timeline.length()));
    if earlier == 1 && !has_ended {
        check
            .host
            .note_wait(Some(&waits::outside_driver(check, event)));
    }
    (has_ended && earlier > 0 && check.model.sees_order()).then_some(())?;
    let Some(dependency) = event.clock.head_as_dependency(event.object.born, site) else {
        return (earlier >= FEW).then(|| waits::require_flushed(check, &event.clock));
    };
    let it = Loop {
        thread: check.host.thread(),
        queue: queue?.object.serial,
        dependency,
        was_brief: earlier < FEW,
        patience: PATIENCE,
    };
    let unjudged = &check.model.unjudged_polls;
    let mut loops = lock(&unjudged.loops);
    if loops.len() < MOST_UNJUDGED {
        loops.push(it);
    }
    unjudged.exist.store(true, Relaxed);
    Some(())
}

/// Before any call that takes no fast path.
#[cold]
pub fn judge(check: &Check) {
    use CallId::*;
    let waits = matches!(check.id, clFinish | clFlush | clWaitForEvents);
    let flushes = |queue: u64| {
        let of_events = check
            .operands
            .waits
            .iter()
            .filter_map(|it| it.owner.as_ref());
        waits
            && of_events
                .chain(check.subject())
                .any(|it| it.serial == queue)
    };
    let goes_on = !waits && check.id.spec().effect != Effect::Answers;
    let (unjudged, thread) = (&check.model.unjudged_polls, check.host.thread());
    let mut loops = lock(&unjudged.loops);
    loops.retain(|it| it.thread != thread || !flushes(it.queue));
    let is_due = |it: &mut Loop| {
        it.patience -= 1;
        it.patience == 0 || (it.thread == thread && goes_on)
    };
    let due: Vec<_> = loops.extract_if(.., is_due).collect();
    unjudged.exist.store(!loops.is_empty(), Relaxed);
    drop(loops);
    for it in due {
        let is_own = it.dependency.thread == it.thread;
        check.defer_at(
            (
                it.dependency.command,
                it.dependency.dependent,
                is_own,
                it.was_brief,
            ),
            || fault(&it),
        );
    }
}

/// The loops that no wait has followed, as the program exits.
pub fn at_exit(model: &Model) -> Vec<(Site, Fault)> {
    // A signal handler may exit while its thread holds the lock.
    let loops = model.unjudged_polls.loops.try_lock();
    loops.iter().flat_map(|it| it.iter().map(fault)).collect()
}

fn fault(it: &Loop) -> (Site, Fault) {
    let reliance = match it.was_brief {
        true => Reliance::BriefPolling,
        false => Reliance::Polling,
    };
    let fault = UnflushedCommand::new(&it.dependency, reliance, it.dependency.thread != it.thread);
    (it.dependency.dependent, fault.into())
}
