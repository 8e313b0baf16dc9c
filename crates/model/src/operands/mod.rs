//! The objects that a call names. The call table tells where they are, so every call is covered.

mod recording;

pub use recording::{as_enqueued, recording};

use crate::Check;
use crate::rules::events::wait_list;
use crate::rules::general::bad_pointer::BadPointer;
use crate::rules::general::list_count;
use crate::rules::handles::device_not_in_context::DeviceNotInContext;
use crate::rules::handles::null_handle::NullHandle;
use crate::rules::handles::released_object::ReleasedObject;
use crate::rules::handles::unknown_handle::UnknownHandle;
use crate::rules::handles::wrong_handle_kind::WrongHandleKind;
use crate::rules::handles::{Operand, context_mismatch, invalid_status};
use crate::state::call::Operands;
use crate::state::failures::Leftover;
use crate::state::objects::{Device, Object};
use clwhy_api::param::Meaning;
use clwhy_api::status::CL_INVALID_EVENT_WAIT_LIST;
use clwhy_api::{Address, CallId, Effect, Handle, Kind};
use std::sync::Arc;

pub fn resolve(check: &Check) -> Operands {
    resolve_from(check, 0, Operands::default())
}

#[inline]
fn resolve_from(check: &Check, first: usize, mut operands: Operands) -> Operands {
    for (position, &(_, meaning)) in check.id.spec().params.iter().enumerate().skip(first) {
        match meaning {
            Meaning::Object(kind) => {
                let operand = Operand::new(check.id, position, kind);
                admit(check, &mut operands, operand, Handle(check.words[position]));
            }
            Meaning::Objects(kind) => admit_list(check, &mut operands, position, kind),
            Meaning::WaitList => admit_list(check, &mut operands, position, Kind::Event),
            _ => {}
        }
    }
    operands
}

/// For a call whose other operands are known.
pub fn resolve_wait_list(check: &mut Check) {
    let mut operands = std::mem::take(&mut check.call.operands);
    if let Some(position) = check.id.spec().position(Meaning::WaitList) {
        admit_list(check, &mut operands, position, Kind::Event);
    }
    check.call.operands = operands;
}

fn admit_list(check: &Check, operands: &mut Operands, position: usize, kind: Kind) {
    let (count, list) = (
        check.words[position - 1] as u32,
        Address(check.words[position]),
    );
    let agree = match kind {
        Kind::Event => check.require(wait_list::check(check.id, position, count, list)),
        _ => check.require(list_count::check_input(check.id, position, count, list)),
    };
    if !agree || count == 0 {
        return;
    }
    let operand = Operand::new(check.id, position, kind);
    if let Some(object) = check.object(Handle(list.0))
        && object.is_live()
    {
        return check.raise(BadPointer::HandleForAddress {
            name: operand.to_string(),
            object: object.named(),
        });
    }
    for index in 0..count {
        let Some(word) = check.memory().element(list, index.into()) else {
            return check.raise(BadPointer::new(&operand.to_string(), list));
        };
        // What lies past a wrong element may be no part of the list at all.
        if !admit(check, operands, operand.element(index), Handle(word)) && check.found_fault() {
            return;
        }
    }
}

fn admit(check: &Check, operands: &mut Operands, operand: Operand, handle: Handle) -> bool {
    let Some(object) = usable(check, operand, handle) else {
        return false;
    };
    let first = operands.objects.first().or(operands.waits.first());
    if let Some(first) = first {
        check_same_context(check, first, operand, &object);
    }
    match operand.meaning() {
        Meaning::WaitList => operands.waits.push(object),
        _ => operands.objects.push(object),
    }
    true
}

#[inline]
fn usable(check: &Check, operand: Operand, handle: Handle) -> Option<Arc<Object>> {
    match check.object(handle) {
        Some(object) if object.kind() == operand.kind && object.is_live() => Some(object),
        other => report_unusable(check, operand, handle, other),
    }
}

#[cold]
fn report_unusable(
    check: &Check,
    operand: Operand,
    handle: Handle,
    object: Option<Arc<Object>>,
) -> Option<Arc<Object>> {
    let releases = check.id.spec().effect == Effect::Releases;
    let blamed = check.refused_with(invalid_status(operand.kind))
        || (operand.kind == Kind::Event && check.refused_with(CL_INVALID_EVENT_WAIT_LIST));
    let borrowed = |it: &Object| it.kind() == operand.kind && it.is_borrowable();
    if !releases && !blamed && object.as_deref().is_some_and(borrowed) {
        return object;
    }
    // Loaders refuse a NULL handle safely where it comes first, and a few parameters allow one.
    let unharmed = !check.refused() && operand.is_first();
    let may_be_null = operand.index.is_none() && (unharmed || allows_null(check, operand));
    if (handle.is_null() && may_be_null && !blamed)
        || check.follow_leftover(Leftover::Handle(operand.kind, handle))
    {
        return None;
    }
    let sure = check.model.sees_all() || blamed;
    match object {
        _ if handle.is_null() => {
            let sure = check.refused() || operand.index.is_some();
            let (failures, null) = (
                &check.model.failures,
                Leftover::Handle(operand.kind, handle),
            );
            let failed = failures.past_failure(null);
            check.raise_unless_unsure(
                sure,
                NullHandle {
                    operand,
                    releases,
                    failed,
                }
                .into(),
            );
            if let Some(root) = check
                .root()
                .filter(|_| failed.is_some() && sure && !releases)
            {
                failures.trace_to(null, root);
            }
        }
        Some(object) if object.kind() == operand.kind => {
            let fault = ReleasedObject::new(operand.to_string(), &object, releases);
            check.raise_unless_unsure(sure, fault.into());
            return object.is_held().then_some(object);
        }
        Some(object) if object.is_live() => {
            check.raise(WrongHandleKind {
                operand,
                given: object.named(),
            });
        }
        _ if sure => check.raise(UnknownHandle {
            operand,
            handle,
            points_to: object_behind(check, Address(handle.0)).map(|it| it.named()),
        }),
        _ => {}
    }
    None
}

/// The live object whose handle is stored at this address.
pub fn object_behind(check: &Check, address: Address) -> Option<Arc<Object>> {
    check.host.is_mapped(address).then_some(())?;
    let handle = Handle(check.host.word(address)?);
    let object = check.object(handle);
    object.filter(|object| object.is_live())
}

fn allows_null(check: &Check, operand: Operand) -> bool {
    use CallId::*;
    match operand.kind {
        Kind::Platform => true,
        Kind::Device => matches!(
            check.id.core(),
            clGetKernelWorkGroupInfo | clGetKernelSubGroupInfo | clSharedMemAllocINTEL
        ),
        Kind::Queue => check.id.recorded().is_some(),
        _ => false,
    }
}

fn check_same_context(check: &Check, first: &Arc<Object>, operand: Operand, object: &Arc<Object>) {
    let Some(context) = first.context() else {
        return;
    };
    let Some(device) = object.typed::<Device>() else {
        check.require(context_mismatch::check(first, object, || {
            operand.to_string()
        }));
        return;
    };
    // Drivers differ on whether a sub-device counts as its parent.
    let is_member = || {
        context
            .detail
            .devices
            .iter()
            .any(|it| it.handle == object.handle)
    };
    let all_whole = || context.detail.devices.iter().all(|it| it.owner.is_none());
    if object.owner.is_none()
        && !is_member()
        && (check.refused() || (all_whole() && check.model.sees_all()))
    {
        check.raise(DeviceNotInContext {
            operand,
            device: device.facts(check.host).name.clone(),
            is_sub_device: false,
            members: context
                .devices(check.host)
                .map(|it| it.name.clone())
                .collect(),
            owner: context.named(),
        });
    }
}
