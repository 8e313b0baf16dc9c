//! What a command asks of its device's memory.

use crate::Check;
use crate::state::holdings::{Account, Allocation};
use crate::state::objects::{AccessKind, Accesses, Holding, Memory, MemoryAccess, Object, Target};
use crate::track::accesses;
use clwhy_api::CallId;
use clwhy_api::constants::CL_MIGRATE_MEM_OBJECT_HOST;
use std::sync::Arc;

pub struct Demand {
    pub account: &'static Account,
    /// All that the command uses, each once.
    pub used: Vec<Holding>,
}

impl Demand {
    /// What the device has yet to find room for.
    pub fn fresh(&self) -> impl Iterator<Item = &Allocation> {
        let used = self.used.iter().map(|it| &**it);
        used.filter(|it| !it.is_committed_on(self.account))
    }

    pub fn fresh_bytes(&self) -> u64 {
        self.fresh().map(|it| it.size).fold(0, u64::saturating_add)
    }
}

/// Of a command, whether the driver has seen it or not. None for any other call.
pub fn demand(check: &Check) -> Option<Demand> {
    check.queue()?;
    let mut accesses = Accesses::new();
    accesses::of(check, check.kernel(), &mut accesses);
    let mut used = Vec::<Holding>::new();
    for_each_use(check, &accesses, |_, hold| used.push(hold()));
    used.sort_by_key(|it| (std::cmp::Reverse(it.size), &raw const **it));
    used.dedup_by_key(|it| &raw const **it);
    let account = super::account(check)?;
    Some(Demand { account, used })
}

/// A sub-buffer, or an image made from a buffer, needs all of that buffer.
#[inline]
fn behind(mut object: &Arc<Object>) -> Option<(&Arc<Object>, &Allocation)> {
    loop {
        match &object.typed::<Memory>()?.detail.allocation {
            Some(allocation) => return Some((object, allocation)),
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

/// `visit` also gets a way to keep the allocation.
#[inline]
pub(super) fn for_each_use(
    check: &Check,
    accesses: &[MemoryAccess],
    mut visit: impl FnMut(&Allocation, &dyn Fn() -> Holding),
) {
    for access in accesses {
        let maps = matches!(access.kind, AccessKind::Map(_) | AccessKind::Unmap(_));
        match &access.target {
            Target::Memory(object) => match behind(object) {
                Some((object, it)) if !(maps && it.is_on_host()) => {
                    visit(it, &|| Holding::Object(object.clone()))
                }
                _ => {}
            },
            Target::Svm(block) => {
                let found = (check.context()).and_then(|it| it.svm.allocation(block.start));
                if let Some(it) = found.filter(|it| !it.is_on_host()) {
                    visit(&it, &|| Holding::Block(it.clone()));
                }
            }
            Target::Host(_) => {}
        }
    }
    if migrates(check) {
        for (object, it) in check.operands.objects.iter().filter_map(behind) {
            visit(it, &|| Holding::Object(object.clone()));
        }
    }
}
