//! A launch of a kernel that comes from SPIR-V.

use super::launch::tracked_block;
use crate::Check;
use crate::state::launching::{Launching, TrackedMemory};
use crate::state::objects::{Device, Object};
use clwhy_api::{Address, CallId};
use clwhy_launch::il::IlKernel;
use clwhy_launch::instrumented::{InstrumentedKernel, Role};
use clwhy_launch::{KernelArgument, Passed};

pub fn il_kernel(check: &Check, launching: &Launching) -> Option<IlKernel> {
    let device = check.object(launching.device);
    let device = device.as_ref().and_then(Object::typed::<Device>)?;
    Some(IlKernel {
        program: launching.il.as_ref()?.program.clone(),
        name: launching.launch.kernel.to_string(),
        target: device.facts(check.host).target.clone(),
    })
}

/// The launch as the lifted kernel takes it: with the parts of its arguments as further ones. None
/// if an argument is too short for a part.
pub fn with_parts(
    check: &Check,
    launching: &Launching,
    kernel: &InstrumentedKernel,
) -> Option<Launching> {
    let mut extended = launching.clone();
    for (argument, memory) in extended
        .launch
        .arguments
        .iter_mut()
        .zip(&mut extended.memory)
    {
        if let (&Passed::Pointer(_, address), None) = (&argument.passed, &memory) {
            *memory = block_before(check, address);
            argument.memory = memory.as_ref().map(|it| it.view);
        }
    }
    let parameters = kernel.parameters.get(launching.launch.arguments.len()..)?;
    for (part, parameter) in kernel.parts.iter().zip(parameters) {
        let whole = &launching.launch.arguments.get(part.index as usize)?.passed;
        let start = part.offset as usize;
        let value = Passed::value(whole.bytes()?.get(start..start + usize::from(part.bytes))?);
        let (passed, memory) = match (parameter.role, value.count()) {
            (Role::Pointer(_), Some(address @ 1..)) => pointer(check, Address(address)),
            _ => (value, None),
        };
        extended.launch.arguments.push(KernelArgument {
            memory: memory.as_ref().map(|it| it.view),
            ..passed.into()
        });
        extended.memory.push(memory);
        extended.set_at.push(None);
    }
    Some(extended)
}

/// The end of a range points just past its block, and must move to a copy along with its start.
fn block_before(check: &Check, address: Address) -> Option<TrackedMemory> {
    let mut block = tracked_block(check, Address(address.0.checked_sub(1)?))?;
    block.view.start += 1;
    Some(block)
}

fn pointer(check: &Check, address: Address) -> (Passed, Option<TrackedMemory>) {
    let block = tracked_block(check, address).or_else(|| block_before(check, address));
    let setter = match block.as_ref().map(|it| it.born.call) {
        Some(CallId::clSVMAlloc) | None => CallId::clSetKernelArgSVMPointer,
        Some(_) => CallId::clSetKernelArgMemPointerINTEL,
    };
    (Passed::Pointer(setter, address), block)
}
