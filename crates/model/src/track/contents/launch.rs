//! Launches that are given memory that may be unwritten, or whose flags, type or shape may not suit.

use super::is_timed;
use super::window::{ContentsWindow, kernel_uses_key};
use crate::rules::arguments::buffer_access::{self, BufferAccess};
use crate::rules::arguments::element_type::{self, ElementType};
use crate::rules::contents::record::ReportedUse;
use crate::rules::contents::unwritten_input::UnwrittenInput;
use crate::rules::kernels::unused_dimension::{self, UnusedDimension};
use crate::state::objects::{Kernel, Memory, MemoryAccess, Ref, Target};
use crate::state::setting::Setting;
use crate::track::accesses::Enqueued;
use crate::{Check, Fault, Site};
use clwhy_api::Call;
use rustc_hash::FxHasher;
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::sync::atomic::Ordering::Relaxed;

/// After this many deferred checks of one kernel, new numbers alone no longer make a new one: a time
/// step would make one of every launch.
const MOST_QUESTIONS: u32 = 32;

struct OpenArgument<'a> {
    index: u32,
    access: &'a MemoryAccess,
    window: ContentsWindow<'a>,
}

#[inline(never)]
pub fn follow_launch(check: &Check, enqueued: &Enqueued, kernel: Ref<Kernel>) {
    if let Some(context) = check
        .context()
        .filter(|it| !it.contents.has_launched.load(Relaxed))
    {
        context.contents.has_launched.store(true, Relaxed);
    }
    let is_open = |it: &MemoryAccess| ContentsWindow::of(check, &it.target).is_some();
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
    let (argument, buffer) = (|| check.argument_use(&kernel, index), || memory.named());
    if let Some(flag) = buffer_access::check(memory, is_instrumented).filter(|_| is_sound()) {
        check.defer((buffer_access::PAGE.name, subject, flag), || BufferAccess {
            argument: argument(),
            buffer: buffer(),
            flag,
        });
    }
    if let Some(size) = memory.buffer_size().filter(|_| is_instrumented)
        && check
            .launch_outline(&kernel)
            .is_some_and(|it| unused_dimension::check(size, it.range.global))
    {
        check.defer((unused_dimension::PAGE.name, subject), || {
            UnusedDimension(argument())
        });
    }
    if let Some(data) = element_type::check(memory).filter(|_| is_sound()) {
        check.defer((element_type::PAGE.name, subject, data), || ElementType {
            argument: argument(),
            buffer: buffer(),
            data,
        });
    }
}

#[inline(never)]
fn follow_unwritten(check: &Check, enqueued: &Enqueued, kernel: Ref<Kernel>) {
    let given = enqueued.accesses.iter().filter_map(|access| {
        Some(OpenArgument {
            index: access.argument?,
            access,
            window: ContentsWindow::of(check, &access.target)?,
        })
    });
    let all: SmallVec<[OpenArgument; 8]> = given.collect();
    let site = enqueued.command.site;
    // The program may yet write it before it lets the command start.
    for given in all.iter().filter(|_| !enqueued.command.awaits_user_event()) {
        defer_unwritten(check, site, kernel, given, &all);
    }
    for OpenArgument { index, window, .. } in &all {
        window
            .contents
            .give(&kernel.facts, *index, window.range.clone(), site);
    }
}

fn defer_unwritten(
    check: &Check,
    site: Site,
    kernel: Ref<Kernel>,
    given: &OpenArgument,
    all: &[OpenArgument],
) {
    let OpenArgument {
        index,
        access,
        window,
    } = given;
    let facts = &kernel.facts;
    let aliases = || {
        let shares = |it: &&OpenArgument| {
            it.index != *index && std::ptr::eq(&*it.window.contents, &*window.contents)
        };
        all.iter().filter(shares).map(|it| it.index)
    };
    let start = || match (&access.target, kernel.settings().nth(*index as usize)) {
        (Target::Svm(block), Some((_, Setting::Svm(pointer)))) => {
            pointer.0.wrapping_sub(block.start.0)
        }
        _ => 0,
    };
    let is_curious = is_curious(kernel);
    let mut key = FxHasher::default();
    {
        let history = window.contents.history();
        if history.written.covers(&window.range) || check.notes.device_checks_unwritten(*index) {
            return;
        }
        (
            history.written.meets(&window.range),
            kernel_uses_key(&history, &window.range),
        )
            .hash(&mut key);
        is_curious.then_some(&history.written).hash(&mut key);
    }
    ("unwritten-input", site, facts.identity, index).hash(&mut key);
    aliases().for_each(|alias| alias.hash(&mut key));
    is_curious
        .then(|| (&window.range, start(), numbers(check, kernel)))
        .hash(&mut key);

    raise_or_hold(check, key.finish(), || {
        facts.questions.fetch_add(1, Relaxed);
        let mut record = window.record(&window.range);
        let others = aliases().map(|index| ReportedUse {
            site,
            argument: facts.use_of(index),
        });
        record.kernel_uses.extend(others);
        let argument = check.argument_use(&kernel, *index);
        (
            check.full_site(),
            UnwrittenInput {
                argument,
                start: start(),
                record,
            }
            .into(),
        )
    })
}

#[inline]
pub fn is_curious(kernel: Ref<Kernel>) -> bool {
    kernel.facts.questions.load(Relaxed) < MOST_QUESTIONS
}

#[inline]
pub fn hash_values(kernel: Ref<Kernel>, hasher: &mut FxHasher) {
    for (index, setting) in kernel.settings() {
        if let Setting::Bits(bits) = setting {
            (index, bits).hash(hasher);
        }
    }
}

/// Stands for all that decides which way the launch's work-items go.
fn numbers(check: &Check, kernel: Ref<Kernel>) -> u64 {
    let mut hasher = FxHasher::default();
    hash_values(kernel, &mut hasher);
    if let Call::clEnqueueNDRangeKernel(call) = check.call() {
        let arrays = [
            call.global_work_offset,
            call.global_work_size,
            call.local_work_size,
        ];
        for array in arrays.into_iter().filter(|it| !it.is_null()) {
            check
                .memory()
                .words(array, call.work_dim.into())
                .for_each(|size| size.hash(&mut hasher));
        }
    }
    hasher.finish()
}

/// A benchmark times kernels on whatever the memory holds. So on a profiling queue, the check
/// waits until the program looks at any result.
fn raise_or_hold(check: &Check, key: u64, fault: impl FnOnce() -> (Site, Fault)) {
    let waits = !check.has_deferred(key) && is_timed(check);
    let Some(context) = check.context().filter(|_| waits) else {
        return check.defer_at(key, fault);
    };
    check.model.held.add(context.object.serial, key, fault);
    context.contents.holds.store(true, Relaxed);
}

pub fn release_held(check: &Check) {
    if let Some(context) = check.context().filter(|it| it.contents.holds.load(Relaxed)) {
        context.contents.holds.store(false, Relaxed);
        for (key, fault) in check.model.held.take(context.object.serial) {
            check.defer_at(key, || fault);
        }
    }
}
