//! Follows the arguments of each kernel.

use crate::objects::{Argument, Object};
use crate::observer::Call;
use clwhy_api::CallId;
use std::rc::Rc;

/// No kernel has more, whatever a driver has accepted.
const MOST_ARGUMENTS: usize = 1 << 12;

/// For a call that has succeeded.
pub fn follow(call: &Call) -> Option<()> {
    use CallId::*;
    let kernel = || Some(&call.used(call.words()[0])?.object);
    let argument = match call.id.core() {
        clSetKernelArg => given(call, kernel()?),
        clSetKernelArgSVMPointer
        | clSetKernelArgMemPointerINTEL
        | clSetKernelArgDevicePointerEXT => pointer(call, call.words()[2]),
        clCloneKernel => {
            let original = kernel()?.arguments()?.borrow().clone();
            (call.made(call.result())?.object.arguments()?).replace(original);
            return Some(());
        }
        _ => return None,
    };
    let index = Some(call.words()[1] as u32 as usize).filter(|it| *it < MOST_ARGUMENTS)?;
    let mut shared = kernel()?.arguments()?.borrow_mut();
    // Launches go on sharing one list while the program sets what is already there.
    if shared.get(index) != Some(&argument) {
        let list = Rc::make_mut(&mut shared);
        list.resize(list.len().max(index + 1), Argument::Unset);
        list[index] = argument;
    }
    Some(())
}

fn given(call: &Call, kernel: &Object) -> Argument {
    let (size, address) = (call.words()[2], call.words()[3]);
    let parameter = kernel.parameter(call.words()[1]);
    let is_value = parameter.is_some_and(|it| it.value_type.is_some());
    let Some(item) = call.given_item(3).filter(|_| address != 0) else {
        return Argument::Local(size);
    };
    match (is_value, item.length, item.words) {
        (false, 8, &[word]) if parameter.is_some() || call.used(word).is_some() => {
            pointer(call, word)
        }
        _ => Argument::Value {
            bytes: item.bytes(),
            is_partial: item.is_partial,
        },
    }
}

fn pointer(call: &Call, word: u64) -> Argument {
    match call.used(word).filter(|it| it.object.arguments().is_none()) {
        Some(named) if named.object.as_memory().is_some() => Argument::Memory {
            object: named.object.clone(),
            offset: named.offset,
        },
        Some(named) => Argument::Handle(named.object.clone()),
        None => Argument::Address(word),
    }
}
