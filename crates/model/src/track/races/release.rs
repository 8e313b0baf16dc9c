//! The end of a memory object, an SVM block or the program, and the mappings that are open then.

use crate::rules::order::never_unmapped::{self, NeverUnmapped};
use crate::state::objects::{Context, Memory, Ref};
use crate::{Check, Fault, Model, Site, lock};
use clwhy_api::Address;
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
    let root = memory.root().0;
    let history = &root.races.history;
    if !history.is_empty() {
        let open = never_unmapped::check_object(memory, Some(check.site()));
        report(check, open);
        if memory.races.has_destructor.load(Relaxed) {
            history.suppose_over();
        }
        if root.is(memory) {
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

pub fn svm_freed(check: &Check, context: Ref<Context>, start: Address) {
    let block = lock(&context.races.svm).remove(&start);
    if let Some(block) = block {
        let open = never_unmapped::check_block(&block.history, Some(check.site()));
        report(check, open);
    }
}

fn report(check: &Check, open: Vec<NeverUnmapped>) {
    for fault in open {
        check.defer_at(fault.repeat_key(), || (fault.site(), fault.into()));
    }
}

/// The mappings that are open as the program exits, one for each place that made any.
pub fn open_mappings(model: &Model) -> Vec<(Site, Fault)> {
    let mut open = Vec::new();
    for object in model.objects.live() {
        if let Some(memory) = object.typed::<Memory>() {
            open.extend(never_unmapped::check_object(memory, None));
        } else if let Some(context) = object.typed::<Context>() {
            let blocks: Vec<_> = lock(&context.races.svm).values().cloned().collect();
            for block in blocks {
                open.extend(never_unmapped::check_block(&block.history, None));
            }
        }
    }
    let mut sites = FxHashSet::default();
    open.retain(|it| sites.insert(it.site()));
    open.into_iter().map(|it| (it.site(), it.into())).collect()
}
