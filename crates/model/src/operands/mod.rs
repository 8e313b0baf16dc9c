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

pub fn resolve(check: &Check) -> Operands {
    resolve_from(check, 0, Operands::default())
}

#[inline]
fn resolve_from(check: &Check, first: usize, mut operands: Operands) -> Operands {
    for (position, &(_, meaning)) in check.id.spec().params.iter().enumerate().skip(first) {
        let element = match meaning {
            Meaning::Object(kind) => {
                let operand = Operand::new(check.id, position, kind);
                admit(check, &mut operands, operand, Handle(check.words[position]));
                continue;
            }
            Meaning::Objects(kind) => kind,
            Meaning::WaitList => Kind::Event,
            _ => continue,
        };
        check.require(admit_list(check, &mut operands, position, element));
    }
    operands
}

/// For a call whose other operands are known.
pub fn resolve_wait_list(check: &mut Check) {
    let mut operands = std::mem::take(&mut check.call.operands);
    if let Some(position) = check.id.spec().position(Meaning::WaitList) {
        check.require(admit_list(check, &mut operands, position, Kind::Event));
    }
    check.call.operands = operands;
}

fn admit_list(check: &Check, operands: &mut Operands, position: usize, kind: Kind) -> Checked {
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
        if !admit(check, operands, operand.element(index), Handle(word)) && check.found_fault() {
            break;
        }
    }
    Ok(())
}

fn admit(check: &Check, operands: &mut Operands, operand: Operand, handle: Handle) -> bool {
    let usable = match check.object(handle) {
        Some(object) if object.kind() == operand.kind && object.is_live() => Some(object),
        other => report_unusable(check, operand, handle, other),
    };
    let Some(object) = usable else {
        return false;
    };
    if let Some(first) = operands.objects.first().or(operands.waits.first()) {
        check.require(same_context(check, first, operand, &object));
    }
    match operand.meaning() {
        Meaning::WaitList => operands.waits.push(object),
        _ => operands.objects.push(object),
    }
    true
}

#[inline]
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
