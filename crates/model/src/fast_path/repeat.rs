//! Each thread's memory of the launches that were found to be in order.
//!
//! What the rules say of a launch follows from its queue, its kernel, its sizes, and the objects and
//! local sizes among its arguments. Where a loop repeats these, only the objects' lives can differ.

use super::Cache;
use super::memo::ContentsMemo;
use crate::host::Machine;
use crate::record::commands;
use crate::state::call::Operands;
use crate::state::objects::{Accesses, Kernel, MemoryAccess, Object, Ref};
use crate::state::setting::Setting;
use crate::track::{accesses, holdings, host_memory};
use crate::{Check, Host, Model, operands};
use clwhy_api::{CallId, Kind, args};
use rustc_hash::FxHasher;
use std::cell::Cell;
use std::hash::Hasher;
use std::sync::Arc;

const SLOTS: usize = 256;

pub struct Repeat {
    key: u64,
    operands: Operands,
    accesses: Box<[MemoryAccess]>,
    pub memo: ContentsMemo,
    /// When it was last recorded, if that was in a streak.
    pub recorded: Option<Moment>,
    arguments: Box<[Arc<Object>]>,
}

#[derive(Default)]
struct Slot {
    /// A launch is only worth remembering once it has come a second time.
    seen: Cell<u64>,
    /// Empty while the call is in progress, since a callback may launch too.
    repeat: Cell<Option<Box<Repeat>>>,
}

pub struct Repeats(Box<[Slot; SLOTS]>);

impl Default for Repeats {
    fn default() -> Self {
        Self(Box::new(std::array::from_fn(|_| Slot::default())))
    }
}

impl Repeats {
    #[inline]
    fn slot(&self, key: u64) -> &Slot {
        &self.0[key as usize % SLOTS]
    }

    #[inline(always)]
    pub(super) fn any(&self, key: u64, test: impl FnOnce(&Repeat) -> bool) -> bool {
        let slot = &self.slot(key).repeat;
        let repeat = slot.take();
        let passes = repeat
            .as_deref()
            .is_some_and(|it| it.key == key && test(it));
        slot.set(repeat);
        passes
    }

    #[inline]
    pub(super) fn put(&self, repeat: Box<Repeat>) {
        self.slot(repeat.key).repeat.set(Some(repeat));
    }
}

impl Repeat {
    #[inline]
    pub(super) fn is_fit(&self) -> bool {
        self.operands.objects.iter().all(|it| it.is_live())
            && self.arguments.iter().all(|it| it.is_held())
    }

    #[inline]
    pub(super) fn kernel(&self) -> Option<Ref<'_, Kernel>> {
        self.operands.objects.get(1)?.typed()
    }

    /// Records the launch, which the driver has accepted once more.
    #[inline]
    pub fn record(mut self: Box<Self>, check: &mut Check, cache: &Cache) {
        let moment = self.join_streak(check);
        *check.deferred.get_mut() = Some(Default::default());
        holdings::used(check);
        // Memory has its use noted with its touch.
        let samplers = self
            .arguments
            .iter()
            .filter(|it| it.kind() == Kind::Sampler);
        samplers.for_each(|it| it.activity.note(check.model.objects.latest_serial()));
        commands::repeated_launch(check, &self.accesses, |enqueued, kernel| {
            self.memo.follow(check, enqueued, kernel)
        });
        // A streak counts the memo's checks again, and no others.
        let has_no_others = check.deferred.take().is_some_and(|it| it.is_empty());
        self.recorded = moment.filter(|_| self.memo.is_steady() && has_no_others);
        if self.recorded.is_none() {
            check.model.streaks.end();
        }
        std::mem::swap(&mut check.call.operands.objects, &mut self.operands.objects);
        cache.repeats.put(self);
    }

    /// None if the launch cannot be part of a streak.
    #[inline]
    fn join_streak(&self, check: &Check) -> Option<Moment> {
        let may_join = has_no_events(&check.words.into())
            && check.context()?.races.has_one_chain()
            && !check.model.host_memory.follows_launch(&self.accesses);
        may_join.then(|| Moment::now(check.model, check.model.streaks.join(), check.host))
    }
}

/// False if an argument needs a closer look at each launch.
#[inline]
fn hash_arguments(kernel: &Kernel, hasher: &mut FxHasher) -> bool {
    for (_, setting) in kernel.settings() {
        hasher.write_u64(match setting {
            Setting::Value | Setting::Bits(_) => 0,
            Setting::Object { serial, .. } => serial,
            Setting::Null { size } => !size,
            Setting::Unset | Setting::Refused(_) | Setting::Svm(_) => return false,
        });
    }
    true
}

#[inline(always)]
pub(super) fn key(
    model: &Model,
    cache: &Cache,
    host: &(impl Host + ?Sized),
    call: args::clEnqueueNDRangeKernel,
) -> Option<u64> {
    let mut hasher = FxHasher::default();
    hasher.write_u64(call.command_queue.0);
    hasher.write_u32(host.stack().0);
    let is_plain = model.objects.with_live(&cache.lookups, call.kernel, |it| {
        let Some(kernel) = it.ok().and_then(Object::typed::<Kernel>) else {
            return false;
        };
        hasher.write_u64(kernel.object.serial);
        kernel.claims.note_launch(host.thread()) && hash_arguments(&kernel, &mut hasher)
    });
    if !is_plain || !(1..=3).contains(&call.work_dim) {
        return None;
    }
    for array in [
        call.global_work_offset,
        call.global_work_size,
        call.local_work_size,
    ] {
        let length = if array.is_null() { 0 } else { call.work_dim };
        hasher.write_u32(length);
        for index in 0..u64::from(length) {
            hasher.write_u64(host.word(array.offset(index * 8))?);
        }
    }
    Some(hasher.finish())
}

/// What a thread knows of a launch.
pub enum Recall {
    /// The check now has its operands.
    Known(Box<Repeat>),
    /// It is worth remembering under this key.
    SecondTime(u64),
    New,
}

#[inline]
pub fn recall(check: &mut Check, cache: &Cache) -> Recall {
    let call: args::clEnqueueNDRangeKernel = check.words.into();
    let is_eligible = check.id == CallId::clEnqueueNDRangeKernel && check.model.is_calm();
    let Some(key) = is_eligible
        .then(|| key(check.model, cache, check.host, call))
        .flatten()
    else {
        return Recall::New;
    };
    let slot = cache.repeats.slot(key);
    let mut repeat = match slot.repeat.take() {
        Some(repeat) if repeat.key == key && repeat.is_fit() => repeat,
        Some(repeat) if repeat.key == key => return Recall::New,
        other => {
            slot.repeat.set(other);
            return match slot.seen.replace(key) == key {
                true => Recall::SecondTime(key),
                false => Recall::New,
            };
        }
    };
    std::mem::swap(
        &mut check.call.operands.objects,
        &mut repeat.operands.objects,
    );
    if call.num_events_in_wait_list != 0 || !call.event_wait_list.is_null() {
        operands::resolve_wait_list(check);
    }
    host_memory::before_launch(check);
    Recall::Known(repeat)
}

/// The driver has accepted the launch, and no rule has objected.
#[cold]
pub fn remember(check: &mut Check, cache: &Cache, key: u64) {
    let Some(kernel) = check.kernel().filter(|_| check.queue().is_some()) else {
        return;
    };
    let objects = kernel.settings().filter_map(|(_, it)| match it {
        Setting::Object { handle, serial } => {
            Some(check.object(handle).filter(|it| it.serial == serial))
        }
        _ => None,
    });
    let Some(arguments) = objects.collect() else {
        return;
    };
    let mut accesses = Accesses::new();
    accesses::of(check, Some(kernel), &mut accesses);
    check.call.operands.waits.clear();
    cache.repeats.put(Box::new(Repeat {
        key,
        operands: std::mem::take(&mut check.call.operands),
        accesses: accesses.into_boxed_slice(),
        memo: Default::default(),
        recorded: None,
        arguments,
    }));
}

/// In binary digits of nanoseconds: about 4 ms.
const RENEWAL: u32 = 22;

/// While this stays the same, so does all that a launch's record follows from.
#[derive(Clone, Copy, PartialEq)]
pub struct Moment {
    streak: u64,
    latest_serial: u64,
    period: u64,
}

#[inline(always)]
pub fn has_no_events(call: &args::clEnqueueNDRangeKernel) -> bool {
    call.event.is_null() && call.num_events_in_wait_list == 0 && call.event_wait_list.is_null()
}

impl Moment {
    #[inline(always)]
    pub fn now(model: &Model, streak: u64, host: &(impl Machine + ?Sized)) -> Self {
        Self {
            streak,
            latest_serial: model.objects.latest_serial(),
            period: (host.now().as_nanos() >> RENEWAL) as u64,
        }
    }
}
