//! Launches that are given memory that may be unwritten, or whose flags, type or shape may not suit.

use super::view::{View, takers_key};
use crate::objects::{Kernel, Ref, Setting};
use crate::rules::arguments::{buffer_access, element_type};
use crate::rules::contents::record::Taken;
use crate::rules::contents::unwritten_input::UnwrittenInput;
use crate::rules::kernels::unused_dimension;
use crate::touches::{Enqueued, Target, Touch};
use crate::{ArgumentUse, Check, Fault, FindingId, Site, lock};
use clwhy_api::Call;
use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::sync::atomic::Ordering::Relaxed;

/// After this many suspicions of one kernel, new numbers alone no longer make a new one: a time
/// step would make one of every launch.
const MOST_QUESTIONS: u32 = 32;
const MOST_HELD: usize = 1 << 16;

/// By their keys, each with its number in turn.
pub type Held = FxHashMap<u64, (usize, Site, Fault)>;

type Note<'a> = &'a mut dyn FnMut(FindingId);

struct Given<'a> {
    index: u32,
    touch: &'a Touch,
    view: View<'a>,
}

/// `note` is told of each suspicion that this raises or counts.
#[inline(never)]
pub fn follow(check: &Check, enqueued: &Enqueued, kernel: Ref<Kernel>, note: Note) {
    if let Some(context) = check
        .context()
        .filter(|it| !it.contents.has_launched.load(Relaxed))
    {
        context.contents.has_launched.store(true, Relaxed);
    }
    let site = enqueued.command.site;
    let is_open = |it: &Touch| View::of(check, &it.target).is_some();
    if enqueued.touches.iter().any(is_open) {
        follow_unwritten(check, enqueued, kernel, note);
    }
    for touch in enqueued.touches {
        buffer_access::suspect(check, site, kernel, touch).map(&mut *note);
        unused_dimension::suspect(check, site, kernel, touch).map(&mut *note);
        element_type::suspect(check, site, kernel, touch);
    }
}

#[inline(never)]
fn follow_unwritten(check: &Check, enqueued: &Enqueued, kernel: Ref<Kernel>, note: Note) {
    let given = enqueued.touches.iter().filter_map(|touch| {
        Some(Given {
            index: touch.argument?,
            touch,
            view: View::of(check, &touch.target)?,
        })
    });
    let all: SmallVec<[Given; 8]> = given.collect();
    let site = enqueued.command.site;
    // The program may yet write it before it lets a gated command start.
    for given in all.iter().filter(|_| !enqueued.command.is_gated()) {
        suspect(check, site, kernel, given, &all).map(&mut *note);
    }
    for Given { index, view, .. } in &all {
        view.contents
            .give(&kernel.facts, *index, view.range.clone(), site);
    }
}

fn suspect(
    check: &Check,
    site: Site,
    kernel: Ref<Kernel>,
    given: &Given,
    all: &[Given],
) -> Option<FindingId> {
    let Given { index, touch, view } = given;
    let facts = &kernel.facts;
    let aliases = || {
        let shares =
            |it: &&Given| it.index != *index && std::ptr::eq(&*it.view.contents, &*view.contents);
        all.iter().filter(shares).map(|it| it.index)
    };
    let start = || match (&touch.target, kernel.settings().nth(*index as usize)) {
        (Target::Svm(block), Some((_, Setting::Svm(pointer)))) => {
            pointer.0.wrapping_sub(block.start.0)
        }
        _ => 0,
    };
    let is_curious = is_curious(kernel);
    let mut key = FxHasher::default();
    {
        let history = view.contents.history();
        if history.written.covers(&view.range) || check.device_checks_unwritten(*index) {
            return None;
        }
        (
            history.written.meets(&view.range),
            takers_key(&history, &view.range),
        )
            .hash(&mut key);
        is_curious.then_some(&history.written).hash(&mut key);
    }
    ("unwritten-input", site, facts.identity, index).hash(&mut key);
    aliases().for_each(|alias| alias.hash(&mut key));
    is_curious
        .then(|| (&view.range, start(), numbers(check, kernel)))
        .hash(&mut key);

    raise_or_hold(check, key.finish(), || {
        facts.questions.fetch_add(1, Relaxed);
        let mut record = view.record(&view.range);
        let others = aliases().map(|index| Taken {
            site,
            argument: ArgumentUse::new(facts, index),
        });
        record.takers.extend(others);
        let argument = ArgumentUse::new(facts, *index).in_launch(check, &kernel);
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
                .host
                .words(array, call.work_dim.into())
                .for_each(|size| size.hash(&mut hasher));
        }
    }
    hasher.finish()
}

/// A benchmark times kernels on whatever the memory holds. So on a profiling queue, a suspicion
/// waits until the program looks at any result.
fn raise_or_hold(
    check: &Check,
    key: u64,
    fault: impl FnOnce() -> (Site, Fault),
) -> Option<FindingId> {
    let waits = !check.has_suspected(key) && super::is_timed(check);
    let Some(context) = check.context().filter(|_| waits) else {
        return Some(check.suspect_at(key, fault));
    };
    let held = &context.contents.held;
    let has_room = |all: &Held| all.len() < MOST_HELD && !all.contains_key(&key);
    if has_room(&lock(held)) {
        let (site, fault) = fault();
        let mut held = lock(held);
        let turn = held.len();
        held.insert(key, (turn, site, fault));
        context.contents.holds.store(true, Relaxed);
    }
    None
}

pub fn release_held(check: &Check) -> Option<()> {
    let context = check
        .context()
        .filter(|it| it.contents.holds.load(Relaxed))?;
    context.contents.holds.store(false, Relaxed);
    let held = std::mem::take(&mut *lock(&context.contents.held));
    let mut held = Vec::from_iter(held);
    held.sort_by_key(|(_, (turn, ..))| *turn);
    for (key, (_, site, fault)) in held {
        check.suspect_at(key, || (site, fault));
    }
    Some(())
}
