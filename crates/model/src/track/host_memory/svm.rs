//! SVM and USM blocks that are freed under a command, used after that, or launched in another context.

use super::reuse::{self, Means, Use};
use super::{EarlierFaults, backings};
use crate::Check;
use crate::geometry::Extent;
use crate::rules::host_memory::svm_freed::{self, Pointer, SvmFreed};
use crate::rules::memory::svm_context;
use crate::state::backing::Loss;
use crate::state::host_memory::{Blocks, FreedBlock, Users};
use crate::state::objects::{Kernel, MemoryAccess, Ref, SvmBlock, Target};
use crate::state::signature;
use crate::track::accesses::Enqueued;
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

/// The program passes this pointer anew, and so may mean the same address in another allocation.
pub fn named(check: &Check, pointer: Address, usage: Use) {
    if let Some(freed) = blocks(check).freed(pointer) {
        match reuse::judge(check, &freed, pointer, usage) {
            Means::TheBlock => {}
            Means::LikelyTheBlock => blocks(check).doubt(freed.block.start),
            Means::OtherMemory => blocks(check).forget_frees(pointer, 1),
        }
    }
}

pub fn listed(check: &Check, call: args::clSetKernelExecInfo) {
    if Kernel::lists_pointers(call.param_name) {
        let count = call.param_value_size / 8;
        let pointers = check.memory().words(call.param_value, count);
        pointers.for_each(|pointer| named(check, Address(pointer), Use::OnDevice));
    }
}

fn require_live(check: &Check, address: Address, pointer: impl FnOnce() -> Pointer) {
    check.require(svm_freed::check_pointer(
        blocks(check).freed(address),
        pointer,
    ));
}

pub fn check_parameter(check: &Check, pointer: Address) -> Result<(), SvmFreed> {
    check_use(check, pointer, Use::OnDevice)
}

fn check_use(check: &Check, pointer: Address, usage: Use) -> Result<(), SvmFreed> {
    named(check, pointer, usage);
    svm_freed::check_pointer(blocks(check).freed(pointer), || Pointer::Parameter)
}

/// The block that a free is given.
fn block_to_free(check: &Check, pointer: Address) -> Option<SvmBlock> {
    let block = block_at(check, pointer);
    if block.is_none() && check.model.sees_all() {
        require_live(check, pointer, || Pointer::Freed);
    }
    block
}

/// The driver has yet to see the free.
fn retire(check: &Check, block: SvmBlock) -> Users {
    let is_on_heap = check.host.heap_block(block.start).is_some();
    blocks(check).remember(FreedBlock {
        was_on_heap: is_on_heap,
        is_kept: match is_on_heap {
            true => check.host.watch(block.start, block.size),
            false => check.host.sees_heap(),
        },
        ..FreedBlock::new(block, check.site())
    });
    blocks(check).take_users(&block)
}

pub fn free(check: &Check, pointer: Address, found: &mut EarlierFaults) {
    let Some(block) = block_to_free(check, pointer) else {
        return;
    };
    let site = check.site();
    let users = retire(check, block);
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
    if let Some(block) = block_to_free(check, pointer) {
        retire(check, block);
    }
}

pub fn before_command(check: &Check, accesses: &[MemoryAccess], kernel: Option<Ref<Kernel>>) {
    match kernel {
        _ if !blocks(check).exists() => {}
        Some(kernel) => before_launch(check, accesses, kernel),
        None => before_other_command(check, accesses),
    }
}

fn before_launch(check: &Check, accesses: &[MemoryAccess], kernel: Ref<Kernel>) {
    let argument = |index| signature::argument(check.host, kernel, index);
    for access in accesses {
        if let (Target::Host(pointer), Some(index)) = (&access.target, access.argument) {
            require_live(check, *pointer, || Pointer::Argument(argument(index)));
            require_own_usm(check, kernel, index, *pointer, |_| true);
        }
    }
    for pointer in kernel.listed_svm() {
        let listed = || Pointer::Listed(kernel.facts.name.to_string());
        require_live(check, pointer, listed);
    }
    // Any bytes may happen to lie in a large block, so only its very start counts as a pointer.
    for (index, word) in kernel.words_in_values() {
        let is_meant = |it: &FreedBlock| {
            it.block.start == word
                && reuse::judge(check, it, word, Use::OnDevice) != Means::OtherMemory
        };
        let freed = blocks(check).freed(word).filter(is_meant);
        check.require(svm_freed::check_pointer(freed, || {
            Pointer::InValue(argument(index))
        }));
        require_own_usm(check, kernel, index, word, |it| it.start == word);
    }
}

/// An SVM pointer is looked at when it is set, but Intel's extension lets any pointer be set.
fn require_own_usm(
    check: &Check,
    kernel: Ref<Kernel>,
    index: u32,
    pointer: Address,
    counts: impl Fn(&SvmBlock) -> bool,
) {
    let owners = &check.model.svm_owners;
    if let Some(context) = check.context().filter(|it| owners.has_others_than(&it.svm))
        && let Err(foreign) = svm_context::check(owners, context, pointer)
        && foreign.block.kind.is_usm()
        && counts(&foreign.block)
    {
        check.raise(foreign.as_argument(signature::argument(check.host, kernel, index)));
    }
}

fn before_other_command(check: &Check, accesses: &[MemoryAccess]) {
    use CallId::*;
    let is_on_device = matches!(
        check.id.core(),
        clEnqueueSVMMap | clEnqueueSVMUnmap | clEnqueueSVMMemFill | clEnqueueMemsetINTEL
    );
    let require = |pointer, usage| _ = check.require(check_use(check, pointer, usage));
    // A command buffer's pointers are not passed anew.
    for access in accesses
        .iter()
        .filter(|_| check.id != clEnqueueCommandBufferKHR)
    {
        match (&access.target, access.extent) {
            (Target::Host(pointer), _) if is_on_device => require(*pointer, Use::OnDevice),
            (Target::Host(pointer), Extent::Bytes(span)) if span.size > 0 => {
                require(*pointer, Use::Copy(span.size))
            }
            _ => {}
        }
    }
    let pointers = |list, count: u32| check.memory().words(list, count.into()).map(Address);
    match check.call() {
        Call::clEnqueueMigrateMemINTEL(it) => require(it.ptr, Use::OnDevice),
        Call::clEnqueueMemAdviseINTEL(it) => require(it.ptr, Use::OnDevice),
        Call::clEnqueueSVMMigrateMem(it) => pointers(it.svm_pointers, it.num_svm_pointers)
            .for_each(|pointer| require(pointer, Use::OnDevice)),
        Call::clEnqueueSVMFree(it) if it.pfn_free_func.is_null() => {
            pointers(it.svm_pointers, it.num_svm_pointers)
                .for_each(|pointer| _ = block_to_free(check, pointer))
        }
        _ => {}
    }
}

pub fn enqueued(check: &Check, enqueued: &Enqueued) {
    if !blocks(check).exists() {
        return;
    }
    let (command, name) = (enqueued.command, enqueued.kernel_name());
    for access in enqueued.accesses {
        if let Target::Svm(block) = &access.target {
            blocks(check).add_user(block, command, name);
        }
        // A driver may have given a freed block's memory to the object that it now maps.
        if let Some(memory) = access.memory().filter(|_| !enqueued.returned.is_null()) {
            let size = match access.extent {
                Extent::Bytes(span) => Some(span.size),
                _ => memory.image().map(|it| it.bytes()),
            };
            blocks(check).forget_frees(enqueued.returned, size.unwrap_or(1));
        }
    }
    if let (Some(kernel), Some(context)) = (enqueued.kernel, check.context()) {
        let listed = kernel.listed_svm().into_iter();
        for block in listed.filter_map(|it| context.svm.containing(it)) {
            blocks(check).add_user(&block, command, name);
        }
        let words = kernel.words_in_values().into_iter();
        for block in words.filter_map(|(_, word)| block_at(check, word)) {
            blocks(check).add_likely_user(&block, command, name);
        }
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
    let users = blocks(check).take_users(&block);
    if is_due {
        blocks(check).remember(FreedBlock::new(block, command.site));
        check.require(svm_freed::check_free(block, &users, Some(command)));
    }
}
