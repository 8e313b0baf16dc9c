//! A repeated launch defers the checks of contents that it deferred last time, unless its memory has changed.

use crate::state::objects::{Kernel, Ref};
use crate::track::accesses::Enqueued;
use crate::track::contents;
use crate::{Check, FindingId, Reporter};
use rustc_hash::FxHasher;
use std::hash::Hasher;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub struct ContentsMemo {
    stamp: Option<Stamp>,
    is_steady: bool,
    deferred: Vec<FindingId>,
}

/// Stands for all that those checks follow from, beside the launch's place, sizes and objects.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    memory: u64,
    /// Of the other arguments, where they matter.
    values: Option<u64>,
}

#[inline]
fn hash_of_values(kernel: Ref<Kernel>) -> u64 {
    let mut hasher = FxHasher::default();
    contents::hash_values(kernel, &mut hasher);
    hasher.finish()
}

#[inline]
fn stamp(check: &Check, enqueued: &Enqueued, kernel: Ref<Kernel>) -> Option<Stamp> {
    let (mut hasher, mut is_open) = (FxHasher::default(), false);
    for access in enqueued.accesses {
        // A fresh upload is held against the kernel once.
        access.memory().filter(|it| !it.width.is_noted())?;
        let window = contents::window(check, &access.target);
        is_open |= window.is_some();
        hasher.write_u64(window.map_or(0, |it| 1 + u64::from(it.contents.changes())));
    }
    if is_open {
        hasher.write_u8(enqueued.command.awaits_user_event().into());
        hasher.write_u8(check.context()?.contents.holds.load(Relaxed).into());
    }
    (!check.found_fault()).then(|| Stamp {
        memory: hasher.finish(),
        values: (is_open && contents::values_matter(kernel)).then(|| hash_of_values(kernel)),
    })
}

impl ContentsMemo {
    #[inline]
    pub(super) fn follow(&mut self, check: &Check, enqueued: &Enqueued, kernel: Ref<Kernel>) {
        let stamp = stamp(check, enqueued, kernel);
        self.is_steady = stamp.is_some() && stamp == self.stamp;
        if self.is_steady {
            return self.recount(check.host);
        }
        self.stamp = stamp;
        let others = check.deferred.borrow().as_ref().map_or(0, |it| it.len());
        contents::follow_launch(check, enqueued, kernel);
        self.deferred.clear();
        self.deferred
            .extend(check.deferred.borrow().iter().flatten().skip(others));
    }

    /// Whether the latest launch changed nothing.
    #[inline]
    pub fn is_steady(&self) -> bool {
        self.is_steady
    }

    /// For a launch whose memory is known to be as it was. False if new values call for a new look.
    #[inline(always)]
    pub fn repeat(&self, host: &impl Reporter, kernel: Ref<Kernel>) -> bool {
        let is_same = |stamp: Stamp| stamp.values.is_none_or(|it| it == hash_of_values(kernel));
        let is_same = self.stamp.is_some_and(is_same);
        if is_same {
            self.recount(host);
        }
        is_same
    }

    #[inline(always)]
    fn recount(&self, host: &(impl Reporter + ?Sized)) {
        self.deferred.iter().for_each(|it| host.recount(*it));
    }
}
