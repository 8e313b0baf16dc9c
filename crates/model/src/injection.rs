//! Failing a call on purpose, to see how the program copes.

use crate::state::objects::{Context, Kernel};
use crate::{Lookups, Model, Site};
use clwhy_api::{Handle, Kind};

/// The context of a live object of this kind.
pub fn live_context(model: &Model, cache: &Lookups, kind: Kind, handle: Handle) -> Option<Handle> {
    let object = model.objects.get(cache, handle)?;
    (object.is_live() && object.kind() == kind).then_some(object.context_handle)
}

pub fn kernel_name(model: &Model, cache: &Lookups, handle: Handle) -> Option<std::sync::Arc<str>> {
    let object = model.objects.get(cache, handle)?;
    Some(object.typed::<Kernel>()?.facts.name.clone())
}

/// Where each object and SVM block was created that the program has yet to release.
pub fn unreleased(model: &Model) -> Vec<Site> {
    let objects = model.objects.all();
    let contexts = objects.iter().filter_map(|it| it.typed::<Context>());
    let blocks = contexts.flat_map(|context| context.svm.births());
    let live = objects
        .iter()
        .filter(|it| it.is_live() && !it.context_handle.is_null());
    live.map(|it| it.born).chain(blocks).collect()
}
