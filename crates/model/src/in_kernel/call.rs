//! Plain answers about the call in progress.

use super::launch;
use crate::Check;
use crate::record::code;
use crate::state::objects::{DeviceCode, Object, Program, Queue};
use clwhy_api::{CallId, Effect, Handle, Kind};

/// Whether the program still has a reference to the object of this handle.
pub fn is_held(check: &Check, handle: Handle) -> bool {
    check.object(handle).is_some_and(|it| it.is_held())
}

/// Of a launch.
pub fn kernel_name(check: &Check) -> Option<std::sync::Arc<str>> {
    Some(check.kernel()?.facts.name.clone())
}

pub fn context_handle(check: &Check) -> Option<Handle> {
    check.context().map(|it| it.handle())
}

/// The objects that end with this release: its subject, and then the owners that only that held.
pub fn ending_objects(check: &Check) -> Vec<(Kind, Handle)> {
    let releases = check.id.spec().effect == Effect::Releases;
    let subject = check.subject().filter(|_| releases);
    std::iter::successors(subject, |it| it.owner.as_ref())
        .take_while(|it| !it.is_held())
        .map(|it| (it.kind(), it.handle))
        .collect()
}

/// Whether the call returns only once all that its queue holds has ended.
pub fn drains_its_queue(check: &Check) -> bool {
    let is_finish = check.id == CallId::clFinish;
    let drains = |queue: &Queue| is_finish || launch::is_in_order(queue);
    check.blocks() && !check.found_error() && check.queue().is_some_and(|it| drains(&it))
}

/// Whether the program may have learnt from this call that a command has ended.
pub fn may_show_an_end(check: &Check) -> bool {
    check.blocks() || check.id.queried() == Some(Kind::Event)
}

/// What the build or the link in progress makes.
pub fn built_code(check: &Check) -> Vec<DeviceCode> {
    if check.id == CallId::clLinkProgram {
        return code::linked(check);
    }
    let program = check.subject().and_then(Object::typed::<Program>);
    let devices = code::devices(check).into_iter();
    devices.filter_map(|it| program?.code_for(it)).collect()
}

pub fn some_program_lacks_a_source(check: &Check) -> bool {
    check.model.sourceless_programs.exist()
}
