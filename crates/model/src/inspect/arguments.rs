//! Kernel arguments. What a parameter takes is costly to learn, so an argument that looks ordinary
//! gets a deferred check, and only a suspicious or a refused one waits for the signature.

use super::{buffers, svm};
use crate::argument::Argument;
use crate::deferred::judge;
use crate::rules::arguments::argument_index;
use crate::rules::arguments::argument_released::ArgumentReleased;
use crate::rules::arguments::argument_unset::ArgumentUnset;
use crate::rules::arguments::given::{Given, GivenObject, Value};
use crate::rules::handles::context_mismatch;
use crate::state::failures::Leftover;
use crate::state::kernel_facts::Shape;
use crate::state::objects::{Kernel, Memory, Object, Ref};
use crate::state::setting::Setting;
use crate::state::signature;
use crate::{Check, FaultClass};
use clwhy_api::status::{
    CL_INVALID_KERNEL_ARGS, CL_INVALID_OPERATION, CL_MISALIGNED_SUB_BUFFER_OFFSET,
};
use clwhy_api::{Address, CallId, Handle, Kind, Version, args};
use clwhy_launch::signature::Takes;

pub fn set(check: &Check, call: args::clSetKernelArg) -> Option<()> {
    let kernel = check.get::<Kernel>(call.kernel)?;
    let given = Given {
        size: call.arg_size,
        value: value(check, kernel, call),
        may_be_empty: call.arg_size == 0 && takes_empty_local_memory(check),
    };
    if check.refused() && given.value == Value::ZeroWord {
        let leftover = |kind| check.follow_leftover(Leftover::Handle(kind, Handle::NULL));
        (!leftover(Kind::Mem) && !leftover(Kind::Sampler)).then_some(())?;
    }
    weigh(check, kernel, call.arg_index, given)
}

pub fn set_svm(check: &Check, call: args::clSetKernelArgSVMPointer) -> Option<()> {
    let kernel = check.get::<Kernel>(call.kernel)?;
    (check.refused() || !kernel.facts.is_vetted(call.arg_index, Shape::SVM)).then_some(())?;
    if check.id == CallId::clSetKernelArgSVMPointer {
        svm::reachable(check, call.arg_index, call.arg_value);
    }
    weigh(
        check,
        kernel,
        call.arg_index,
        Given {
            size: 8,
            value: Value::Svm,
            may_be_empty: false,
        },
    )
}

fn takes_empty_local_memory(check: &Check) -> bool {
    let devices = check.context().into_iter();
    let mut devices = devices.flat_map(|it| it.devices(check.host));
    devices.any(|it| it.target.version >= Some(Version::new(3, 1)))
}

/// False where the signature would have to be waited for.
fn takes_handle(check: &Check, kernel: Ref<Kernel>, index: u32) -> bool {
    let argument = signature::argument_at_hand(check.host, kernel, index);
    argument
        .is_some_and(|it| !matches!(it.takes(), None | Some(Takes::Value { .. } | Takes::Local)))
}

fn value(check: &Check, kernel: Ref<Kernel>, call: args::clSetKernelArg) -> Value {
    let lookup = |word| check.object(Handle(word));
    if call.arg_value.is_null() {
        return Value::Null;
    }
    if let Some(object) = lookup(call.arg_value.0).filter(|it| it.is_live()) {
        return Value::HandleItself(object.named());
    }
    if !check.host.read(call.arg_value, &mut [0]) {
        return Value::Unreadable(call.arg_value);
    }
    // A wrong size must not hide that a handle was meant, but a number's neighbour is no handle.
    let word =
        (call.arg_size >= 8 || check.refused() || takes_handle(check, kernel, call.arg_index))
            .then(|| check.host.word(call.arg_value))
            .flatten();
    match (word, word.and_then(lookup)) {
        (_, Some(object)) if call.arg_size == 8 || object.is_live() => {
            let elsewhere = context_mismatch::check(kernel.object, &object, String::new).err();
            Value::Object(Box::new(GivenObject::new(&object, elsewhere)))
        }
        (Some(0), _) if call.arg_size == 8 => Value::ZeroWord,
        (Some(word), _) if call.arg_size == 8 => Value::Word {
            word,
            is_address: check.host.is_mapped(Address(word)),
            is_svm: check
                .context()
                .and_then(|it| it.svm.containing(Address(word)))
                .is_some(),
        },
        _ => {
            let mut bits = [0; 4];
            match call.arg_size == 4 && check.host.read(call.arg_value, &mut bits) {
                true => Value::Bits(u32::from_ne_bytes(bits)),
                false => Value::Bytes,
            }
        }
    }
}

fn weigh(check: &Check, kernel: Ref<Kernel>, index: u32, given: Given) -> Option<()> {
    let count = kernel.facts.argument_count();
    if index >= count {
        let signature = signature::best(check.host, kernel);
        return check.ensure(argument_index::check(
            &kernel.facts.name,
            index,
            count,
            signature,
        ));
    }
    let sees_all = check.model.sees_all();
    let argument = if check.refused() || given.is_suspicious() {
        signature::argument(check.host, kernel, index)
    } else if let Some(argument) = signature::argument_at_hand(check.host, kernel, index) {
        argument
    } else {
        check.defer_argument(&kernel, index, given);
        return None;
    };
    let (fault, class) = judge(&argument, &given, check.status(), sees_all)?;
    check.raise_as(class, fault);
    None
}

pub fn at_launch(check: &Check, kernel: Ref<Kernel>) {
    let mut unset = Vec::new();
    // An unseen function may have set it, and a recorded launch may get its arguments later.
    let must_be_set = || check.model.sees_all() && check.called == check.id;
    for (index, setting) in kernel.settings() {
        match setting {
            Setting::Object { handle, serial } => still_there(check, kernel, index, handle, serial),
            Setting::Unset if check.refused_with(CL_INVALID_KERNEL_ARGS) || must_be_set() => {
                unset.push(index)
            }
            Setting::Svm(pointer) if check.refused_with(CL_INVALID_OPERATION) => {
                _ = svm::reachable(check, index, pointer)
            }
            Setting::Refused(cause) if check.refused_with(CL_INVALID_KERNEL_ARGS) => {
                return check.follow(cause);
            }
            _ => {}
        }
    }
    if !unset.is_empty() {
        let describe = |index| signature::argument(check.host, kernel, index);
        check.raise(ArgumentUnset {
            unset: unset.into_iter().map(describe).collect::<Vec<Argument>>(),
            count: kernel.facts.argument_count(),
            kernel: kernel.named(),
        });
    }
}

fn still_there(check: &Check, kernel: Ref<Kernel>, index: u32, handle: Handle, serial: u64) {
    let is_held = |object: &std::sync::Arc<Object>| object.serial == serial && object.is_held();
    let held = check
        .model
        .objects
        .with(check.cache, handle, |it| it.is_some_and(is_held));
    if held && !check.refused_with(CL_MISALIGNED_SUB_BUFFER_OFFSET) {
        return;
    }
    let object = check.object(handle).filter(|it| it.serial == serial);
    if held {
        let memory = object.as_ref().and_then(|it| it.typed::<Memory>());
        memory.and_then(|memory| buffers::aligned_for_queue(check, memory));
        return;
    }
    let argument = signature::argument(check.host, kernel, index);
    if let Some(Takes::Value { .. }) = argument.takes() {
        // A number that happened to equal a handle.
        return kernel.set(index, Setting::Value);
    }
    let recently_released = || check.context()?.recently_released.find(serial);
    let class = if argument.certain {
        FaultClass::Wrong
    } else {
        FaultClass::Suspect
    };
    check.raise_as(
        class,
        ArgumentReleased::new(argument, object.as_deref(), recently_released).into(),
    );
}
