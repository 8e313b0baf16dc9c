//! A repeated launch raises the suspicions that it raised last time, unless its memory has changed.

use super::launch;
use super::view::View;
use crate::objects::{Kernel, Ref};
use crate::touches::{Enqueued, Target};
use crate::{Check, FindingId, Host};
use rustc_hash::FxHasher;
use std::hash::Hasher;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub struct Echo {
    stamp: Option<Stamp>,
    is_steady: bool,
    suspicions: Vec<FindingId>,
}

/// Stands for all that the suspicions follow from, beside the launch's place, sizes and objects.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    memory: u64,
    /// Of the other arguments, where they matter.
    values: Option<u64>,
}

#[inline]
fn hash_of_values(kernel: Ref<Kernel>) -> u64 {
    let mut hasher = FxHasher::default();
    launch::hash_values(kernel, &mut hasher);
    hasher.finish()
}

#[inline]
fn stamp(check: &Check, enqueued: &Enqueued, kernel: Ref<Kernel>) -> Option<Stamp> {
    let (mut hasher, mut is_open) = (FxHasher::default(), false);
    for touch in enqueued.touches {
        matches!(touch.target, Target::Memory(_)).then_some(())?;
        let view = View::of(check, &touch.target);
        is_open |= view.is_some();
        hasher.write_u64(view.map_or(0, |it| 1 + u64::from(it.contents.changes())));
    }
    if is_open {
        hasher.write_u8(enqueued.command.is_gated().into());
        hasher.write_u8(check.context()?.contents.holds.load(Relaxed).into());
    }
    (!check.found_fault()).then(|| Stamp {
        memory: hasher.finish(),
        values: (is_open && launch::is_curious(kernel)).then(|| hash_of_values(kernel)),
    })
}

impl Echo {
    #[inline]
    pub(super) fn follow(&mut self, check: &Check, enqueued: &Enqueued, kernel: Ref<Kernel>) {
        let stamp = stamp(check, enqueued, kernel);
        self.is_steady = stamp.is_some() && stamp == self.stamp;
        if self.is_steady {
            return self.recount(check.host);
        }
        self.stamp = stamp;
        self.suspicions.clear();
        launch::follow(check, enqueued, kernel, &mut |it| self.suspicions.push(it));
    }

    /// Whether the latest launch changed nothing.
    #[inline]
    pub fn is_steady(&self) -> bool {
        self.is_steady
    }

    /// For a launch whose memory is known to be as it was. None if new values call for a new look.
    #[inline(always)]
    pub fn resound(&self, host: &impl Host, kernel: Ref<Kernel>) -> Option<()> {
        let values = self.stamp?.values;
        (values.is_none_or(|it| it == hash_of_values(kernel))).then(|| self.recount(host))
    }

    #[inline(always)]
    fn recount(&self, host: &(impl Host + ?Sized)) {
        self.suspicions.iter().for_each(|it| host.recount(*it));
    }
}
