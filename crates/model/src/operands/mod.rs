//! The objects that a call names. The call table tells where they are, so every call is covered.

mod recording;

pub use recording::{as_enqueued, recording};

use crate::check::{Check, Checked};
use crate::rules::events::wait_list;
use crate::rules::general::{bad_pointer, list_count};
use crate::rules::handles::{
    Operand, context_mismatch, device_not_in_context, null_handle, released_object, unknown_handle,
    wrong_handle_kind,
};
use crate::state::call::Operands;
use crate::state::failures::Leftover;
use crate::state::objects::Object;
use crate::{Fault, FaultClass};
use clwhy_api::param::Meaning;
use clwhy_api::{Address, Handle, Kind};
use std::sync::Arc;

#[inline]
pub fn resolve(check: &mut Check) {
    resolve_from(check, 0);
}

/// Adds to the check's operands.
#[inline]
fn resolve_from(check: &mut Check, first: usize) {
    let spec = check.id.spec();
    for position in spec.operands.clone().filter(|it| *it >= first) {
        let (word, meaning) = (check.words[position], spec.params[position].1);
        let element = match meaning {
            Meaning::Object(kind) => {
                admit(
                    check,
                    Operand::new(check.id, position, kind),
                    Handle(word),
                    meaning,
                );
                continue;
            }
            Meaning::WaitList if word == 0 && check.words[position - 1] as u32 == 0 => continue,
            Meaning::Objects(kind) => kind,
            _ => Kind::Event,
        };
        let admitted = admit_list(check, position, element, meaning);
        check.require(admitted);
    }
}

#[inline(never)]
fn admit_list(check: &mut Check, position: usize, kind: Kind, meaning: Meaning) -> Checked {
    let count = check.words[position - 1] as u32;
    let list = Address(check.words[position]);
    match kind {
        Kind::Event => wait_list::check(check.id, position, count, list)?,
        _ => list_count::check_input(check.id, position, count, list)?,
    }
    let operand = Operand::new(check.id, position, kind);
    if count > 0 {
        bad_pointer::check_list(operand, check.object(Handle(list.0)).as_deref())?;
    }
    for index in 0..count {
        let word = bad_pointer::check_element(check.memory(), operand, list, index)?;
        // What lies past a wrong element may be no part of the list at all.
        if !admit(check, operand.element(index), Handle(word), meaning) && check.found_fault() {
            break;
        }
    }
    Ok(())
}

#[inline(always)]
fn admit(check: &mut Check, operand: Operand, handle: Handle, meaning: Meaning) -> bool {
    let usable = match check.object(handle) {
        Some(object) if object.kind() == operand.kind && object.is_live() => Some(object),
        other => report_unusable(check, operand, handle, other),
    };
    let Some(object) = usable else {
        return false;
    };
    let Operands { objects, waits } = &check.operands;
    if let Some(first) = objects.first().or(waits.first())
        && (first.context_handle != object.context_handle || object.context_handle.is_null())
    {
        check.require(same_context(check, first, operand, &object));
    }
    let operands = &mut check.call.operands;
    match meaning {
        Meaning::WaitList => operands.waits.push(object),
        _ => operands.objects.push(object),
    }
    true
}

#[inline(never)]
fn same_context(
    check: &Check,
    first: &Arc<Object>,
    operand: Operand,
    object: &Arc<Object>,
) -> Checked {
    let Some(device) = object.typed() else {
        return Ok(context_mismatch::check(first, object, operand)?);
    };
    if let Some(context) = first.context() {
        let (refused, sees_all) = (check.refused(), check.model.sees_all());
        device_not_in_context::check(check.host, operand, device, context, refused, sees_all)?;
    }
    Ok(())
}

/// Returns the object if the driver still has it.
#[cold]
fn report_unusable(
    check: &Check,
    operand: Operand,
    handle: Handle,
    object: Option<Arc<Object>>,
) -> Option<Arc<Object>> {
    let blamed = check.status().is_some_and(|it| operand.is_blamed_by(it));
    let sure = check.model.sees_all() || blamed;
    let leftover = Leftover::Handle(operand.kind, handle);
    match object {
        _ if handle.is_null() => {
            let fault = null_handle::check(operand, check.refused(), blamed).err()?;
            if !check.follow_leftover(leftover) {
                let fault = fault.after(check.model.failures.past_failure(leftover));
                let is_root = fault.explains_later_uses();
                check.raise(fault);
                if let Some(root) = check.root().filter(|_| is_root) {
                    check.model.failures.trace_to(leftover, root);
                }
            }
        }
        Some(object) if object.kind() == operand.kind => {
            let releases = operand.is_released();
            let Err(fault) = released_object::check(&object, operand, releases, blamed) else {
                return Some(object);
            };
            if !check.follow_leftover(leftover) {
                let fault = Fault::from(fault);
                let class = sure.then(|| fault.class());
                check.raise_as(class.unwrap_or(FaultClass::Suspect), fault);
                return object.is_held().then_some(object);
            }
        }
        _ if check.follow_leftover(leftover) => {}
        Some(object) if !check.require(wrong_handle_kind::check(operand, &object)) => {}
        _ if sure => {
            let live = |handle| Some(check.object(handle).filter(|it| it.is_live())?.named());
            check.require(unknown_handle::check(check.host, operand, handle, live));
        }
        _ => {}
    }
    None
}
