//! Kernel arguments. What a parameter takes is costly to learn, so an argument that looks ordinary
//! gets a deferred check, and only a suspicious or a refused one waits for the signature.

use super::{buffers, common, svm};
use crate::check::{Check, Checked, OrStop, Stop, only_if};
use crate::deferred::judge;
use crate::rules::arguments::given::{GivenArgument, GivenObject, GivenValue};
use crate::rules::arguments::{argument_index, argument_released, argument_unset};
use crate::rules::memory::svm_pointer;
use crate::state::failures::Leftover;
use crate::state::kernel_facts::Shape;
use crate::state::objects::{Classified, DeviceFacts, Kernel, Object, Ref};
use crate::state::setting::Setting;
use crate::state::signature;
use clwhy_api::status::{
    CL_INVALID_KERNEL_ARGS, CL_INVALID_OPERATION, CL_MISALIGNED_SUB_BUFFER_OFFSET,
};
use clwhy_api::{Address, CallId, Handle, Kind, Version, args};
use clwhy_launch::signature::Takes;

pub fn set(check: &Check, call: args::clSetKernelArg) -> Checked {
    let kernel = check.operand::<Kernel>(call.kernel)?;
    let read = |from, into: &mut [u8]| check.host.read(from, into);
    // The fast path leaves these to be recorded whole, and they need no second judgement.
    let is_vetted = |it: Classified| !it.setting.is_whole() && it.is_vetted(kernel, call.arg_index);
    let objects = &check.model.objects;
    only_if(check.refused() || !objects.classify(check.cache, true, read, call, is_vetted))?;
    let takes_empty = |it: &DeviceFacts| it.target.version >= Some(Version::new(3, 1));
    let given = GivenArgument {
        size: call.arg_size,
        value: value(check, kernel, call),
        may_be_empty: call.arg_size == 0 && check.devices().any(takes_empty),
    };
    if check.refused() && given.value == GivenValue::ZeroWord {
        common::unless_leftover(check, Leftover::Handle(Kind::Mem, Handle::NULL))?;
        common::unless_leftover(check, Leftover::Handle(Kind::Sampler, Handle::NULL))?;
    }
    against_parameter(check, kernel, call.arg_index, given)
}

pub fn set_svm(check: &Check, call: args::clSetKernelArgSVMPointer) -> Checked {
    let kernel = check.operand::<Kernel>(call.kernel)?;
    let object = check.object(Handle(call.arg_value.0));
    let object = object.filter(|it| it.is_live() && check.model.sees_all());
    svm_pointer::check_no_handle(call.arg_index, object.as_deref())?;
    only_if(check.refused() || !kernel.facts.is_vetted(call.arg_index, Shape::SVM))?;
    if check.id == CallId::clSetKernelArgSVMPointer {
        check.require(svm::reachable(check, call.arg_index, call.arg_value));
    } else if check.id == CallId::clSetKernelArgMemPointerINTEL && check.refused() {
        svm::refused_argument(check, call.arg_index, call.arg_value)?;
    }
    let given = GivenArgument {
        size: 8,
        value: GivenValue::Pointer(check.id),
        may_be_empty: false,
    };
    against_parameter(check, kernel, call.arg_index, given)
}

/// False where the signature would have to be waited for.
fn takes_handle(check: &Check, kernel: Ref<Kernel>, index: u32) -> bool {
    let argument = signature::argument_at_hand(check.host, kernel, index);
    argument
        .is_some_and(|it| !matches!(it.takes(), None | Some(Takes::Value { .. } | Takes::Local)))
}

fn value(check: &Check, kernel: Ref<Kernel>, call: args::clSetKernelArg) -> GivenValue {
    let (at, size) = (call.arg_value, call.arg_size);
    let lookup = |word| check.object(Handle(word));
    if at.is_null() {
        return GivenValue::Null;
    }
    if let Some(object) = lookup(at.0).filter(|it| it.is_live()) {
        return GivenValue::HandleItself(object.named());
    }
    if !check.host.read(at, &mut [0]) {
        return GivenValue::Unreadable(at);
    }
    // A wrong size must not hide that a handle was meant, but a number's neighbour is no handle.
    let may_be_handle = size >= 8 || check.refused() || takes_handle(check, kernel, call.arg_index);
    let word = may_be_handle.then(|| check.host.word(at)).flatten();
    match (word, word.and_then(lookup), size) {
        (_, Some(object), _) if size == 8 || object.is_live() => {
            GivenValue::Object(Box::new(GivenObject::new(kernel.object, &object)))
        }
        (Some(0), _, 8) => GivenValue::ZeroWord,
        (Some(word), _, 8) => GivenValue::Word {
            word,
            is_address: check.host.is_mapped(Address(word)),
            setter: setter_for(check, Address(word)),
        },
        (.., 4) => (check.memory().uint(at)).map_or(GivenValue::Bytes, GivenValue::Bits),
        _ => GivenValue::Bytes,
    }
}

fn setter_for(check: &Check, pointer: Address) -> Option<CallId> {
    let context = check.context()?;
    Some(match context.svm.containing(pointer) {
        Some(block) if block.kind.is_usm() => CallId::clSetKernelArgMemPointerINTEL,
        Some(_) => CallId::clSetKernelArgSVMPointer,
        None => (context.device_addresses.containing(pointer))
            .map(|_| CallId::clSetKernelArgDevicePointerEXT)?,
    })
}

fn against_parameter(
    check: &Check,
    kernel: Ref<Kernel>,
    index: u32,
    given: GivenArgument,
) -> Checked {
    let count = kernel.facts.argument_count();
    if index >= count {
        let signature = signature::best(check.host, kernel);
        argument_index::check(&kernel.facts.name, index, count, signature)?;
    }
    let sees_all = check.model.sees_all();
    let argument = if check.refused() || given.is_suspicious() {
        signature::argument(check.host, kernel, index)
    } else if let Some(argument) = signature::argument_at_hand(check.host, kernel, index) {
        argument
    } else {
        check.defer_argument(&kernel, index, given);
        return Ok(());
    };
    if let Some((fault, class)) = judge(&argument, &given, check.status(), sees_all) {
        check.raise_as(class, fault);
    }
    Ok(())
}

#[inline]
pub fn at_launch(check: &Check, kernel: Ref<Kernel>) -> Checked {
    let are_held = || {
        kernel
            .objects()
            .all(|(_, handle, serial)| is_held(check, handle, serial))
    };
    only_if(check.refused() || !kernel.has_plain_arguments() || !are_held())?;
    each_at_launch(check, kernel)
}

#[inline(never)]
fn each_at_launch(check: &Check, kernel: Ref<Kernel>) -> Checked {
    let blamed = check.refused_with(CL_INVALID_KERNEL_ARGS);
    for (index, setting) in kernel.settings() {
        check.require(match setting {
            Setting::Object { handle, serial } => still_there(check, kernel, index, handle, serial),
            Setting::Svm(pointer) if check.refused_with(CL_INVALID_OPERATION) => {
                svm::reachable(check, index, pointer)
            }
            Setting::DeviceAddress(address) => still_addressed(check, kernel, index, address),
            Setting::Refused(cause) if blamed => {
                check.follow(cause);
                return Err(Stop::Reported);
            }
            _ => continue,
        });
    }
    // An unseen function may have set it, and a recorded launch may get its arguments later.
    only_if(blamed || (check.model.sees_all() && check.called == check.id))?;
    Ok(argument_unset::check(check.host, kernel)?)
}

#[inline(always)]
fn is_held(check: &Check, handle: Handle, serial: u64) -> bool {
    let is_it = |object: &std::sync::Arc<Object>| object.serial == serial && object.is_held();
    (check.model.objects).with(check.cache, handle, |it| it.is_some_and(is_it))
}

fn still_there(
    check: &Check,
    kernel: Ref<Kernel>,
    index: u32,
    handle: Handle,
    serial: u64,
) -> Checked {
    let held = is_held(check, handle, serial);
    only_if(!held || check.refused_with(CL_MISALIGNED_SUB_BUFFER_OFFSET))?;
    let object = check.object(handle).filter(|it| it.serial == serial);
    if held {
        let memory = object.as_ref().and_then(Object::typed);
        return buffers::aligned_for_queue(check, memory.or_not_applicable()?);
    }
    let argument = signature::argument(check.host, kernel, index);
    let remembered = || check.context()?.recently_released.find(serial);
    argument_released::check(argument, object.as_deref(), remembered)?;
    // It is a number that happened to equal a handle.
    kernel.set(index, Setting::word(handle.0));
    Ok(())
}

fn still_addressed(check: &Check, kernel: Ref<Kernel>, index: u32, address: Address) -> Checked {
    // An unseen function may have given the address to other memory.
    only_if(check.model.sees_all())?;
    let context = check.known_context()?;
    let serial = context
        .device_addresses
        .ended(address)
        .or_not_applicable()?;
    let argument = signature::argument(check.host, kernel, index);
    let released = context.recently_released.find(serial);
    Ok(argument_released::check_address(argument, released)?)
}
