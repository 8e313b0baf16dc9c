//! A repeated launch raises the suspicions that it raised last time, unless its memory has changed.

use super::launch;
use super::view::View;
use crate::objects::{Kernel, Ref};
use crate::record::touches::{Enqueued, Target};
use crate::{Check, FindingId};
use rustc_hash::FxHasher;
use std::hash::Hasher;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub struct Echo {
    stamp: Option<u64>,
    suspicions: Vec<FindingId>,
}

/// Stands for all that the suspicions follow from, beside the launch's place, sizes and objects.
#[inline]
fn stamp(check: &Check, enqueued: &Enqueued, kernel: Ref<Kernel>) -> Option<u64> {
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
        if launch::is_curious(kernel) {
            hasher.write_u8(1);
            launch::hash_values(kernel, &mut hasher);
        }
    }
    (!check.found_fault()).then(|| hasher.finish())
}

impl Echo {
    #[inline]
    pub(super) fn follow(&mut self, check: &Check, enqueued: &Enqueued, kernel: Ref<Kernel>) {
        let stamp = stamp(check, enqueued, kernel);
        if stamp.is_some() && stamp == self.stamp {
            return self
                .suspicions
                .iter()
                .for_each(|it| check.host.recount(*it));
        }
        self.stamp = stamp;
        self.suspicions.clear();
        launch::follow(check, enqueued, kernel, &mut |it| self.suspicions.push(it));
    }
}
