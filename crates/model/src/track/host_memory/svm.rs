//! Shared virtual memory that is freed under a command, or used after that.

use super::{EarlierFaults, backings};
use crate::Check;
use crate::rules::host_memory::svm_freed::{self, Pointer};
use crate::state::backing::Loss;
use crate::state::host_memory::Blocks;
use crate::state::objects::{Kernel, MemoryAccess, Ref, SvmBlock, Target};
use crate::state::signature;
use crate::track::accesses::Enqueued;
use clwhy_api::constants::{CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, CL_KERNEL_EXEC_INFO_SVM_PTRS};
use clwhy_api::queries::CL_DEVICE_SVM_CAPABILITIES;
use clwhy_api::{Address, Call, CallId, args};

fn blocks<'a>(check: &Check<'a>) -> &'a Blocks {
    &check.model.host_memory.svm
}

fn block_at(check: &Check, start: Address) -> Option<SvmBlock> {
    let block = check.context()?.svm.containing(start);
    block.filter(|block| block.start == start)
}

pub fn was_freed_svm(check: &Check, pointer: Address) -> bool {
    blocks(check).freed(pointer).is_some()
}

pub fn allocated(check: &Check, start: Address) {
    if let Some(block) = block_at(check, start) {
        blocks(check).add(block);
    }
}

/// The program passes this pointer anew. Where devices share all memory, it may be the same address
/// in another allocation.
pub fn named(check: &Check, pointer: Address) {
    let shares_all = || {
        let offered = |it| check.ask(it).number(CL_DEVICE_SVM_CAPABILITIES);
        check.context().is_none_or(|context| {
            let devices = context.devices(check.host);
            let mut offers = devices.filter_map(|it| offered(it.handle));
            offers.any(|offer| offer & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0)
        })
    };
    if blocks(check).freed(pointer).is_some()
        && (!check.model.sees_all()
            || check.host.heap_block(pointer).is_some()
            || check.host.is_mapped(pointer) && shares_all())
    {
        blocks(check).forget_frees(pointer, 1);
    }
}

pub fn listed(check: &Check, call: args::clSetKernelExecInfo) {
    if call.param_name == CL_KERNEL_EXEC_INFO_SVM_PTRS {
        let count = call.param_value_size / 8;
        let pointers = check.memory().words(call.param_value, count);
        pointers.for_each(|pointer| named(check, Address(pointer)));
    }
}

fn require_live(check: &Check, address: Address, pointer: impl FnOnce() -> Pointer) {
    check.require(svm_freed::check_pointer(blocks(check), address, pointer));
}

pub fn free(check: &Check, pointer: Address, found: &mut EarlierFaults) {
    let Some(block) = block_at(check, pointer) else {
        return require_live(check, pointer, || Pointer::Freed);
    };
    let site = check.site();
    let users = blocks(check).retire(block, Some(site));
    // The driver calls a program's function for `clEnqueueSVMFree` once it is safe to free.
    let is_programs_choice = || check.model.sees_order() && !check.host.is_called_by_driver();
    if let Err(fault) = svm_freed::check_free(block, &users, None)
        && is_programs_choice()
    {
        return check.raise(fault);
    }
    let range = block.start.0..block.start.0 + block.size;
    let loss = || is_programs_choice().then_some(Loss::Svm(site));
    backings::release(&check.model.host_memory, &range, &loss, found);
}

pub fn free_after_waiting(check: &Check, pointer: Address) {
    if let Some(block) = block_at(check, pointer) {
        blocks(check).retire(block, Some(check.site()));
    }
}

pub fn before_command(check: &Check, accesses: &[MemoryAccess], kernel: Option<Ref<Kernel>>) {
    use CallId::*;
    if !blocks(check).exists() {
        return;
    }
    let takes_only_svm = matches!(
        check.id,
        clEnqueueSVMMap | clEnqueueSVMUnmap | clEnqueueSVMMemFill
    );
    for access in accesses {
        match (&access.target, kernel, access.argument) {
            (Target::Host(pointer), Some(kernel), Some(index)) => {
                let argument = || Pointer::Argument(signature::argument(check.host, kernel, index));
                require_live(check, *pointer, argument);
            }
            // Other commands take any host pointer, and the address may be in use again.
            (Target::Host(pointer), ..) if takes_only_svm => {
                named(check, *pointer);
                require_live(check, *pointer, || Pointer::Parameter);
            }
            _ => {}
        }
    }
    if let Some(kernel) = kernel {
        for pointer in kernel.listed_svm() {
            let listed = || Pointer::Listed(kernel.facts.name.to_string());
            require_live(check, pointer, listed);
        }
    }
}

pub fn enqueued(check: &Check, enqueued: &Enqueued) {
    if !blocks(check).exists() {
        return;
    }
    let add =
        |block: &SvmBlock| blocks(check).add_user(block, enqueued.command, enqueued.kernel_name());
    for access in enqueued.accesses {
        if let Target::Svm(block) = &access.target {
            add(block);
        }
    }
    if let (Some(kernel), Some(context)) = (enqueued.kernel, check.context()) {
        let listed = kernel.listed_svm().into_iter();
        let blocks = listed.filter_map(|it| context.svm.containing(it));
        blocks.for_each(|block| add(&block));
    } else if let Call::clEnqueueSVMFree(call) = check.call()
        && call.pfn_free_func.is_null()
    {
        let count = call.num_svm_pointers.into();
        let pointers = check.memory().words(call.svm_pointers, count);
        for block in pointers.filter_map(|pointer| block_at(check, Address(pointer))) {
            free_in_turn(check, enqueued, block);
        }
    }
}

fn free_in_turn(check: &Check, Enqueued { command, .. }: &Enqueued, block: SvmBlock) {
    // Behind a user event, the program may let any other command go first.
    let is_due = !command.awaits_user_event() && check.model.sees_order();
    let users = blocks(check).retire(block, is_due.then_some(command.site));
    if is_due {
        check.require(svm_freed::check_free(block, &users, Some(command)));
    }
}
