//! Each thread's memory of the launches that were found to be in order.
//!
//! What the rules say of a launch follows from its queue, its kernel, its sizes, and the objects and
//! local sizes among its arguments. Where a loop repeats these, only the objects' lives can differ.

use super::operands::Operands;
use super::streak::Moment;
use super::{Check, Model};
use crate::Host;
use crate::objects::{Cache, Kernel, Object, Ref, Setting};
use crate::touches::{self, Touch, Touches};
use clwhy_api::{Handle, Kind, args};
use rustc_hash::FxHasher;
use std::cell::Cell;
use std::hash::Hasher;
use std::sync::Arc;

const SLOTS: usize = 256;

pub struct Repeat {
    key: u64,
    pub operands: Operands,
    pub touches: Box<[Touch]>,
    pub echo: crate::contents::Echo,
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
    pub(super) fn with<R>(&self, key: u64, look: impl FnOnce(&Repeat) -> Option<R>) -> Option<R> {
        let slot = &self.slot(key).repeat;
        let repeat = slot.take()?;
        let seen = (repeat.key == key).then(|| look(&repeat));
        slot.set(Some(repeat));
        seen?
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

    /// Memory has its use noted with its touch.
    #[inline]
    pub fn note_use(&self, latest_serial: u64) {
        let samplers = self
            .arguments
            .iter()
            .filter(|it| it.kind() == Kind::Sampler);
        samplers.for_each(|it| it.activity.note(latest_serial));
    }
}

/// None if an argument needs a closer look at each launch.
#[inline]
fn hash_arguments(kernel: &Kernel, hasher: &mut FxHasher) -> Option<()> {
    for (_, setting) in kernel.settings() {
        hasher.write_u64(match setting {
            Setting::Value | Setting::Bits(_) => 0,
            Setting::Object { serial, .. } => serial,
            Setting::Null { size } => !size,
            Setting::Unset | Setting::Refused(_) | Setting::Svm(_) => return None,
        });
    }
    Some(())
}

#[inline(always)]
pub(super) fn key(
    model: &Model,
    cache: &Cache,
    host: &(impl Host + ?Sized),
    call: args::clEnqueueNDRangeKernel,
) -> Option<u64> {
    (1..=3).contains(&call.work_dim).then_some(())?;
    let mut hasher = FxHasher::default();
    hasher.write_u64(call.command_queue.0);
    hasher.write_u32(host.stack().0);
    model.objects.with_live(cache, call.kernel, |it| {
        let kernel = it.ok()?.typed::<Kernel>()?;
        kernel.claims.note_launch(host.thread()).then_some(())?;
        hasher.write_u64(kernel.object.serial);
        hash_arguments(&kernel, &mut hasher)
    })?;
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

impl Check<'_> {
    #[inline]
    pub(super) fn recall_launch(&mut self) -> Option<Box<Repeat>> {
        let key = key(self.model, self.cache, self.host, self.words.into())?;
        let slot = self.cache.repeats.slot(key);
        match slot.repeat.take() {
            Some(repeat) if repeat.key == key => repeat.is_fit().then_some(repeat),
            other => {
                slot.repeat.set(other);
                self.launch_key = (slot.seen.replace(key) == key).then_some(key);
                None
            }
        }
    }

    /// The driver has accepted the launch, and no rule has objected.
    #[cold]
    pub(super) fn remember_launch(&mut self, key: u64) -> Option<()> {
        self.queue()?;
        let kernel = self.get::<Kernel>(Handle(self.words[1]))?;
        let objects = kernel.settings().filter_map(|(_, it)| match it {
            Setting::Object { handle, serial } => {
                let object = self.model.objects.get(self.cache, handle);
                Some(object.filter(|it| it.serial == serial))
            }
            _ => None,
        });
        let arguments = objects.collect::<Option<_>>()?;
        let mut touches = Touches::new();
        touches::of(self, Some(kernel), &mut touches);
        self.operands.waits.clear();
        self.cache.repeats.put(Box::new(Repeat {
            key,
            operands: std::mem::take(&mut self.operands),
            touches: touches.into_boxed_slice(),
            echo: Default::default(),
            recorded: None,
            arguments,
        }));
        Some(())
    }
}
