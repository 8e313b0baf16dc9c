//! Plain answers about the call in progress.

use super::launch;
use crate::Check;
use crate::record::programs::outside_options;
use crate::state::objects::{Device, Program, Queue};
use clwhy_api::{Effect, Handle, Kind};
use clwhy_launch::program::{CompileTarget, Translation};

/// Whether the program still has a reference to the object of this handle.
pub fn is_held(check: &Check, handle: u64) -> bool {
    let object = check.object(Handle(handle));
    object.is_some_and(|it| it.is_held())
}

pub fn context_handle(check: &Check) -> Option<Handle> {
    check.context().map(|it| it.handle())
}

/// The objects that end with this release: its subject, and then the owners that only that held.
pub fn ending_objects(check: &Check) -> Vec<(Kind, Handle)> {
    let subject = check
        .subject()
        .filter(|_| check.id.spec().effect == Effect::Releases);
    std::iter::successors(subject, |it| it.owner.as_ref())
        .take_while(|it| !it.is_held())
        .map(|it| (it.kind(), it.handle))
        .collect()
}

/// Whether the call returns only once all that its queue holds has ended.
pub fn drains_its_queue(check: &Check) -> bool {
    let is_finish = check.id == clwhy_api::CallId::clFinish;
    let drains = |queue: &Queue| is_finish || launch::is_in_order(queue);
    check.blocks() && !check.found_error() && check.queue().is_some_and(|it| drains(&it))
}

/// Whether the program may have learnt from this call that a command has ended.
pub fn may_show_an_end(check: &Check) -> bool {
    check.blocks() || check.id.queried() == Some(Kind::Event)
}

/// The devices that a build names, or else those of its context.
pub fn build_devices(check: &Check) -> Vec<Handle> {
    let objects = check.operands.objects.iter();
    let listed = objects.filter(|it| it.kind() == Kind::Device);
    let listed: Vec<_> = listed.map(|it| it.handle).collect();
    match check.context() {
        Some(context) if listed.is_empty() => context.devices.iter().map(|it| it.handle).collect(),
        _ => listed,
    }
}

fn target(check: &Check, device: Handle) -> Option<CompileTarget> {
    let device = check.object(device)?;
    Some(device.typed::<Device>()?.facts(check.host).target.clone())
}

/// What the program that the call is about was built from, if that was one source.
pub fn source_of_subject(check: &Check) -> Option<Translation> {
    let [build] = check
        .subject()?
        .typed::<Program>()?
        .builds()
        .try_into()
        .ok()?;
    Some(build.translation.clone())
}

/// The source as the compiler of this device reads it, from the present working folder.
pub fn translation(
    check: &Check,
    device: Handle,
    source: Vec<u8>,
    options: Vec<u8>,
    headers: Vec<(String, Vec<u8>)>,
) -> Option<Translation> {
    let folder = std::env::current_dir().unwrap_or_default();
    Some(Translation {
        source,
        outside_options: outside_options(&options),
        options,
        headers,
        folder: folder.into_os_string().into_encoded_bytes(),
        target: target(check, device)?,
    })
}

/// The text at this address, up to its closing zero or to the end of readable memory.
pub fn text_at(check: &Check, address: u64) -> Vec<u8> {
    check.memory().c_string(clwhy_api::Address(address))
}

pub fn bytes_at(check: &Check, start: u64, size: u64) -> Option<Vec<u8>> {
    check.memory().all_bytes(clwhy_api::Address(start), size)
}

/// As many of these words as can be read.
pub fn words_at(check: &Check, array: u64, count: u32) -> Vec<u64> {
    let array = clwhy_api::Address(array);
    check.memory().words(array, count.into()).collect()
}
