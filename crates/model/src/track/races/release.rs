//! The end of a memory object, an SVM block or the program, and the mappings that are open then.

use super::conflict::reported;
use crate::rules::order::never_unmapped::NeverUnmapped;
use crate::state::objects::{Context, Memory, Ref};
use crate::state::races::PendingAccess;
use crate::{Check, Fault, Model, Site, lock};
use clwhy_api::Address;
use clwhy_api::constants::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_USE_HOST_PTR};
use rustc_hash::FxHashSet;
use std::sync::atomic::Ordering::Relaxed;

pub fn note_destructor(memory: Ref<Memory>) {
    memory.races.has_destructor.store(true, Relaxed);
}

pub fn note_refused_unmap(memory: Ref<Memory>, pointer: Address) {
    let repeats = memory.races.latest_unmapped.load(Relaxed) == pointer.0 && !pointer.is_null();
    let history = &memory.root().0.detail.races.history;
    history.excuse(memory.object.serial, pointer, repeats);
}

/// Nothing of the program's keeps it any longer.
pub fn released(check: &Check, memory: Ref<Memory>) {
    let holder = memory.root().0;
    let history = &holder.races.history;
    if !history.is_empty() {
        let forgotten = history.take_mappings(memory.object.serial);
        report_mappings(check, forgotten, is_staging(holder));
        if memory.races.has_destructor.load(Relaxed) {
            history.suppose_over();
        }
        if holder.is(memory) {
            history.clear();
        }
    }
    // A parent that outlived its own release goes with the last object that was made from it.
    if let Some(parent) = memory.object.owner_as::<Memory>()
        && !parent.object.is_held()
    {
        released(check, parent);
    }
}

fn is_staging(holder: Ref<Memory>) -> bool {
    holder.flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR) != 0
        && !holder.races.has_worked.load(Relaxed)
}

pub fn svm_freed(check: &Check, context: Ref<Context>, start: Address) {
    let block = lock(&context.races.svm).remove(&start);
    if let Some(block) = block {
        report_mappings(check, block.history.take_mappings(0), false);
    }
}

fn report_mappings(
    check: &Check,
    mappings: impl IntoIterator<Item = PendingAccess>,
    is_staging: bool,
) {
    for mapping in mappings {
        let site = mapping.command.site;
        check.defer_at((site, is_staging), || {
            let fault = NeverUnmapped {
                mapping: reported(&mapping),
                end: Some(check.site()),
                is_staging,
            };
            (site, fault.into())
        });
    }
}

/// The mappings that are open as the program exits, one for each place that made any.
pub fn open_mappings(model: &Model) -> Vec<(Site, Fault)> {
    let mut open = Vec::new();
    for object in model.objects.live() {
        if let Some(memory) = object.typed::<Memory>() {
            let holder = memory.root().0;
            let forgotten = holder.races.history.take_mappings(object.serial);
            open.extend(forgotten.into_iter().map(|it| (it, is_staging(holder))));
        } else if let Some(context) = object.typed::<Context>() {
            let blocks: Vec<_> = lock(&context.races.svm).values().cloned().collect();
            let mappings = blocks.iter().flat_map(|it| it.history.take_mappings(0));
            open.extend(mappings.map(|it| (it, false)));
        }
    }
    let mut sites = FxHashSet::default();
    open.retain(|(mapping, _)| sites.insert(mapping.command.site));
    let fault = |(mapping, is_staging): (PendingAccess, bool)| {
        let fault = NeverUnmapped {
            mapping: reported(&mapping),
            end: None,
            is_staging,
        };
        (mapping.command.site, fault.into())
    };
    open.into_iter().map(fault).collect()
}
