//! What a command asks of its device's memory.

use super::{Account, Allocation};
use crate::Check;
use crate::objects::{Kernel, Memory, Object};
use crate::record::touches::{self, Access, Target, Touch, Touches};
use clwhy_api::CallId;
use clwhy_api::constants::CL_MIGRATE_MEM_OBJECT_HOST;
use std::sync::Arc;

pub struct Demand {
    pub account: &'static Account,
    /// All that the command uses, each once.
    pub used: Vec<Arc<Allocation>>,
}

impl Demand {
    /// What the device has yet to find room for.
    pub fn fresh(&self) -> impl Iterator<Item = &Arc<Allocation>> {
        let used = self.used.iter();
        used.filter(|it| !it.is_committed_on(self.account))
    }

    pub fn fresh_bytes(&self) -> u64 {
        self.fresh().map(|it| it.size).fold(0, u64::saturating_add)
    }
}

impl Check<'_> {
    /// Of a command, whether the driver has seen it or not. None for any other call.
    pub(crate) fn demand(&self) -> Option<Demand> {
        self.queue()?;
        let kernel = self.operands.objects.get(1);
        let mut touches = Touches::new();
        touches::of(self, kernel.and_then(Object::typed::<Kernel>), &mut touches);
        let mut used = Vec::new();
        for_each_use(self, &touches, |it| used.push(it.clone()));
        used.sort_by_key(|it| (std::cmp::Reverse(it.size), Arc::as_ptr(it)));
        used.dedup_by_key(|it| Arc::as_ptr(it));
        let account = self.account()?;
        Some(Demand { account, used })
    }
}

/// A sub-buffer, or an image made from a buffer, needs all of that buffer.
fn behind(mut object: &Arc<Object>) -> Option<&Arc<Allocation>> {
    loop {
        match &object.typed::<Memory>()?.detail.allocation {
            Some(allocation) => return Some(allocation),
            None => object = object.owner.as_ref()?,
        }
    }
}

/// Whether the call moves memory objects to its device.
pub(super) fn migrates(check: &Check) -> bool {
    use CallId::*;
    matches!(
        check.id,
        clEnqueueMigrateMemObjects | clEnqueueMigrateMemObjectEXT
    ) && check.words[3] & CL_MIGRATE_MEM_OBJECT_HOST == 0
}

pub(super) fn for_each_use(
    check: &Check,
    touches: &[Touch],
    mut visit: impl FnMut(&Arc<Allocation>),
) {
    for touch in touches {
        let maps = matches!(touch.access, Access::Map(_) | Access::Unmap(_));
        match &touch.target {
            Target::Memory(object) => behind(object)
                .filter(|it| !(maps && it.is_on_host()))
                .into_iter()
                .for_each(&mut visit),
            Target::Svm(block) => (check.context())
                .and_then(|it| it.svm.allocation(block.start))
                .filter(|it| !it.is_on_host())
                .iter()
                .for_each(&mut visit),
            Target::Host(_) => {}
        }
    }
    if migrates(check) {
        let objects = check.operands.objects.iter();
        objects.filter_map(behind).for_each(visit);
    }
}
