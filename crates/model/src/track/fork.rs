//! What a forked child does with the objects of its ancestors.

use crate::ids::Named;
use crate::rules::process::used_after_fork;
use crate::state::objects::Object;
use crate::{Check, Model};
use clwhy_api::param::Meaning;
use clwhy_api::{Address, Handle, Kind};
use std::sync::Arc;

fn inherited(check: &Check, kind: Kind, handle: Handle) -> Option<Named> {
    if matches!(kind, Kind::Platform | Kind::Device) || check.object(handle).is_some() {
        return None;
    }
    let parent = |model: &Model| Some(model.inheritance.as_ref()?.parent);
    let ancestors = std::iter::successors(parent(check.model), |model| parent(model));
    let fits = |object: &Arc<Object>| object.kind() == kind && object.is_held();
    (1..).zip(ancestors).find_map(|(forks, model)| {
        let object = model.objects.get_without_waiting(handle).filter(fits)?;
        let mut named = object.named();
        named.born.stack = check.host.inherit_stack(forks, named.born.stack);
        Some(named)
    })
}

fn first_inherited(check: &Check) -> Option<Named> {
    let mut params = check.id.spec().params.iter().zip(check.words).enumerate();
    params.find_map(|(position, (&(_, meaning), &word))| match meaning {
        Meaning::Object(kind) => inherited(check, kind, Handle(word)),
        Meaning::WaitList => {
            let count = check.words[position - 1] as u32;
            let mut events = check.memory().handles(Address(word), count);
            events.find_map(|event| inherited(check, Kind::Event, event))
        }
        _ => None,
    })
}

pub fn inspect(check: &Check) {
    if let Some(inheritance) = &check.model.inheritance {
        let inherited = || first_inherited(check);
        check.require(used_after_fork::check(&inheritance.child, check, inherited));
    }
}
