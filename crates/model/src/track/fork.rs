//! What a forked child does with the objects of its ancestors.

use crate::ids::Named;
use crate::rules::process::used_after_fork::UsedAfterFork;
use crate::state::objects::Object;
use crate::{Check, FaultClass, Model, Site};
use clwhy_api::param::Meaning;
use clwhy_api::{Address, Effect, Handle, Kind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

fn inherited(check: &Check, kind: Kind, handle: Handle) -> Option<Named> {
    if matches!(kind, Kind::Platform | Kind::Device) || check.object(handle).is_some() {
        return None;
    }
    let parent = |model: &Model| Some(model.inheritance.as_ref()?.parent);
    let ancestors = std::iter::successors(parent(check.model), |model| parent(model));
    let fits = |object: &Arc<Object>| object.kind() == kind && object.is_held();
    (1..).zip(ancestors).find_map(|(forks, model)| {
        let named = model
            .objects
            .get_without_waiting(handle)
            .filter(fits)?
            .named();
        let stack = check.host.inherit_stack(forks, named.born.stack);
        let born = Site {
            stack,
            ..named.born
        };
        Some(Named { born, ..named })
    })
}

fn first_inherited(check: &Check) -> Option<Named> {
    let params = check.id.spec().params.iter().zip(check.words);
    params
        .enumerate()
        .find_map(|(position, (&(_, meaning), &word))| match meaning {
            Meaning::Object(kind) => inherited(check, kind, Handle(word)),
            Meaning::WaitList => {
                let mut events = check
                    .memory()
                    .handles(Address(word), check.words[position - 1] as u32);
                events.find_map(|event| inherited(check, Kind::Event, event))
            }
            _ => None,
        })
}

/// Only commands need the driver's threads, so other calls are blamed only if they come to grief.
pub fn inspect(check: &Check) {
    let Some(child) = check
        .model
        .inheritance
        .as_ref()
        .filter(|it| !it.reported.load(Relaxed))
    else {
        return;
    };
    let spec = check.id.spec();
    let object = first_inherited(check);
    if spec.position(Meaning::EventOut).is_none() && !check.blocks() {
        let Some(object) = object else { return };
        if matches!(spec.effect, Effect::Creates(_)) {
            child.built_on.get_or_init(|| object.clone());
        }
        return check.raise_as(FaultClass::Suspect, UsedAfterFork::Object(object).into());
    }
    // A queue in an inherited context is one whose context this model does not know.
    let built_on = || {
        child
            .built_on
            .get()
            .filter(|_| check.context().is_none())
            .cloned()
    };
    if let Some(object) = object.or_else(built_on) {
        child.reported.store(true, Relaxed);
        check.raise(UsedAfterFork::Object(object));
    } else if check.blocks() && !child.has_waited.swap(true, Relaxed) {
        check.raise(UsedAfterFork::Driver);
    }
}
