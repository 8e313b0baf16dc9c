//! Launches that are given memory that may be unwritten, or whose flags, type or shape may not suit.

use super::window;
use crate::rules::arguments::{buffer_access, element_type};
use crate::rules::contents::unwritten_input::{self, OpenArgument};
use crate::rules::kernels::unused_dimension::{self, UnusedDimension};
use crate::state::objects::{Kernel, Memory, MemoryAccess, Ref};
use crate::state::setting::Setting;
use crate::track::accesses::Enqueued;
use crate::{Check, Fault, Site};
use rustc_hash::FxHasher;
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::sync::atomic::Ordering::Relaxed;

/// After this many deferred checks of one kernel, new numbers alone no longer make a new one: a time
/// step would make one of every launch.
const MOST_VARIANTS: u32 = 32;

#[inline(always)]
pub fn follow_launch(check: &Check, enqueued: &Enqueued, kernel: Ref<Kernel>) {
    if let Some(context) = enqueued.queue.object.context()
        && !context.contents.has_launched.load(Relaxed)
    {
        context.contents.has_launched.store(true, Relaxed);
    }
    let is_open = |it: &MemoryAccess| {
        !it.memory().is_some_and(|it| it.is_written()) && window(check, &it.target).is_some()
    };
    if enqueued.accesses.iter().any(is_open) {
        follow_unwritten(check, enqueued, kernel);
    }
    for access in enqueued.accesses {
        if let (Some(buffer), Some(index)) = (access.memory(), access.argument) {
            defer_on_argument(check, kernel, index, buffer);
        }
    }
}

#[inline]
fn defer_on_argument(check: &Check, kernel: Ref<Kernel>, index: u32, memory: Ref<Memory>) {
    let is_instrumented = check.notes.checked_inside.get().is_some();
    let (subject, is_sound) = ((kernel.facts.identity, index), || !check.found_error());
    let argument = || check.argument_use(&kernel, index);
    if let Some((flag, fault)) =
        buffer_access::check(memory, is_instrumented).filter(|_| is_sound())
    {
        check.defer((buffer_access::PAGE.name, subject, flag), || {
            fault(argument())
        });
    }
    if let Some(size) = memory.buffer_size().filter(|_| is_instrumented)
        && check
            .range(check.words)
            .is_some_and(|it| unused_dimension::check(size, it.global))
    {
        check.defer((unused_dimension::PAGE.name, subject), || {
            UnusedDimension(argument())
        });
    }
    if let Some((data, fault)) = element_type::check(memory).filter(|_| is_sound()) {
        check.defer((element_type::PAGE.name, subject, data), || {
            fault(argument())
        });
    }
}

#[inline(never)]
fn follow_unwritten(check: &Check, enqueued: &Enqueued, kernel: Ref<Kernel>) {
    let open = enqueued.accesses.iter().filter_map(|access| {
        Some(OpenArgument {
            index: access.argument?,
            access,
            window: window(check, &access.target)?,
        })
    });
    let (all, site): (SmallVec<[_; 8]>, _) = (open.collect(), enqueued.command.site);
    let values_matter = kernel.facts.deferred_inputs.load(Relaxed) < MOST_VARIANTS;
    let numbers = values_matter.then(|| numbers(check, kernel));
    // Behind a user event, the program may yet write the memory before it lets the command start.
    for open in all.iter().filter(|_| !enqueued.command.awaits_user_event()) {
        if !check.notes.device_checks_unwritten(open.index)
            && let Some((key, fault)) = unwritten_input::check(site, &kernel, open, &all, numbers)
        {
            defer_or_hold(check, key, || {
                kernel.facts.deferred_inputs.fetch_add(1, Relaxed);
                let fault = fault(check.argument_use(&kernel, open.index));
                (check.full_site(), fault.into())
            });
        }
    }
    for OpenArgument { index, window, .. } in &all {
        let range = window.range.clone();
        window.contents.give(&kernel.facts, *index, range, site);
    }
}

/// Stands for all that decides which way the launch's work-items go.
fn numbers(check: &Check, kernel: Ref<Kernel>) -> u64 {
    let mut hasher = FxHasher::default();
    for (index, setting) in kernel.settings() {
        if let Setting::Bits { bits, .. } = setting {
            (index, bits).hash(&mut hasher);
        }
    }
    check.range(check.words).hash(&mut hasher);
    hasher.finish()
}

/// A benchmark times kernels on whatever the memory holds. So on a profiling queue, the check
/// waits until the program looks at any result.
fn defer_or_hold(check: &Check, key: u64, fault: impl FnOnce() -> (Site, Fault)) {
    if check.recount(key) {
        return;
    }
    let Some(context) = check.context().filter(|_| check.is_timed()) else {
        return check.defer_anew(key, fault);
    };
    check.model.held.add(context.object.serial, key, fault);
    context.contents.holds.store(true, Relaxed);
}

pub fn release_held(check: &Check) {
    if let Some(context) = check.context().filter(|it| it.contents.holds.load(Relaxed)) {
        context.contents.holds.store(false, Relaxed);
        for (key, fault) in check.model.held.take(context.object.serial) {
            if !check.recount(key) {
                check.defer_anew(key, || fault);
            }
        }
    }
}
