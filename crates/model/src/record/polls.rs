//! Loops that ask for an event's status, and whether the program relies on them to see the end.
//!
//! A loop that stops before the end has a bound, and one that a wait follows likely has. Neither
//! needs a flush. So a loop that has seen an unflushed command end is judged by the next call.

use super::waits;
use crate::Check;
use crate::rules::order::unflushed_command::UnflushedCommand;
use crate::state::objects::{Event, Queue, Ref};
use crate::state::polls::Loop;
use clwhy_api::{CallId, Effect};

/// A loop that sees the end within so many queries may well have had a bound that it did not reach.
const FEW: u64 = 8;
/// After so many calls of any thread, the one that polled is taken not to wait any more.
const PATIENCE: u32 = 1000;
const MOST_LOOPS: usize = 64;

/// One query shows no wait, nor do queries between which the program gives the queue more work.
pub fn polled(check: &Check, event: Ref<Event>, has_ended: bool) {
    if has_ended {
        check.host.note_wait(None);
    }
    if !waits::needs_program(event) {
        return;
    }
    let (site, queue) = (check.site(), event.object.owner_as::<Queue>());
    let commands = queue.map_or(0, |it| it.timeline.length());
    let earlier = event.polls.count(site, commands);
    if earlier == 1 && !has_ended {
        let wait = waits::outside_driver(check, event);
        check.host.note_wait(Some(&wait));
    }
    if !has_ended || earlier == 0 || !check.model.sees_order() {
        return;
    }
    let dependency = event.clock.head_as_dependency(event.object.born, site);
    match (dependency, queue) {
        (Some(dependency), Some(queue)) => {
            let new = Loop {
                thread: check.host.thread(),
                queue: queue.object.serial,
                dependency,
                was_brief: earlier < FEW,
                patience: PATIENCE,
            };
            let add = |all: &mut Vec<_>| all.extend((all.len() < MOST_LOOPS).then_some(new));
            check.model.unjudged_polls.update(add);
        }
        (None, _) if earlier >= FEW => waits::require_flushed(check, &event.clock),
        _ => {}
    }
}

/// Before any call that takes no fast path.
#[cold]
pub fn judge(check: &Check) {
    use CallId::*;
    let waits = matches!(check.id, clFinish | clFlush | clWaitForEvents);
    let flushes = |queue: u64| {
        let events = check.operands.waits.iter();
        let queues = events.filter_map(|it| it.owner.as_ref());
        waits && queues.chain(check.subject()).any(|it| it.serial == queue)
    };
    let goes_on = !waits && check.id.spec().effect != Effect::Answers;
    let (thread, mut due) = (check.host.thread(), Vec::new());
    check.model.unjudged_polls.retain(|it| {
        if it.thread == thread && flushes(it.queue) {
            return false;
        }
        it.patience -= 1;
        let is_due = it.patience == 0 || (it.thread == thread && goes_on);
        due.extend(is_due.then(|| UnflushedCommand::of_loop(it)));
        !is_due
    });
    for fault in due {
        waits::report_unflushed(check, fault);
    }
}
