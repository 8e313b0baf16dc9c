//! Shared virtual memory. Some devices share all memory, so an unknown pointer is never a fault.

use crate::Check;
use crate::geometry::Span;
use crate::objects::SvmBlock;
use crate::rules::general::zero_size;
use crate::rules::memory::svm_context::SvmContext;
use crate::rules::memory::{copy_overlap, memory_flags, svm_allocation, svm_range};
use clwhy_api::queries::CL_DEVICE_SVM_CAPABILITIES;
use clwhy_api::{Address, CallId, args};

pub fn allocate(check: &Check, call: args::clSVMAlloc) -> Option<()> {
    check.after_refusal()?;
    check.ensure(memory_flags::check(call.flags))?;
    check.ensure(zero_size::check("size", call.size))?;
    let devices = check.context()?.devices(check.host);
    let offered =
        devices.filter_map(|it| check.host.ask(it.handle).number(CL_DEVICE_SVM_CAPABILITIES));
    let offered = offered
        .reduce(|a, b| a | b)
        .filter(|offered| *offered != 0)?;
    check.allocatable(call.size)?;
    check.ensure(svm_allocation::check(call.flags, call.alignment, offered))
}

/// The block in the call's context. One of another context is a fault.
fn own_block(check: &Check, pointer: Address) -> Option<SvmBlock> {
    let context = check.context()?;
    let own = context.svm.containing(pointer);
    if own.is_none()
        && check.model.svm_owners.has_others_than(&context.svm)
        && let Some((block, theirs)) = check.model.svm_owners.containing(pointer)
        && block.born.call == CallId::clSVMAlloc
    {
        let contexts = [theirs, context.object.born];
        check.raise(SvmContext { block, contexts });
    }
    own
}

pub fn free_in_turn(check: &Check, call: args::clEnqueueSVMFree) -> Option<()> {
    for pointer in check
        .host
        .words(call.svm_pointers, call.num_svm_pointers.into())
    {
        own_block(check, Address(pointer));
    }
    Some(())
}

pub fn free(check: &Check, call: args::clSVMFree) -> Option<()> {
    let block = own_block(check, call.svm_pointer)?;
    check.ensure(svm_range::check_free(block, call.svm_pointer))
}

pub fn access(check: &Check, name: &str, pointer: Address, size: Option<u64>) -> Option<()> {
    check
        .host_pointer(name, pointer)
        .filter(|()| size != Some(0))?;
    let block = own_block(check, pointer)?;
    check.ensure(svm_range::check(block, name, pointer, size?))
}

pub fn copy(check: &Check, call: args::clEnqueueSVMMemcpy) -> Option<()> {
    if call.size == 0 {
        return check
            .explain_by(|| zero_size::check("size", 0))
            .then_some(());
    }
    access(check, "src_ptr", call.src_ptr, Some(call.size));
    access(check, "dst_ptr", call.dst_ptr, Some(call.size));
    (!check.found_fault()).then_some(())?;
    check.ensure(copy_overlap::check_pointers(
        call.src_ptr,
        call.dst_ptr,
        call.size,
    ))
}

pub fn fill(check: &Check, call: args::clEnqueueSVMMemFill) -> Option<()> {
    let span = Span::new(call.svm_ptr.0, call.size);
    check.pattern(call.pattern, call.pattern_size, span, "the address svm_ptr");
    access(check, "svm_ptr", call.svm_ptr, Some(call.size))
}

pub fn map(check: &Check, call: args::clEnqueueSVMMap) -> Option<()> {
    check.require(memory_flags::check_map(call.flags));
    check.explain_by(|| zero_size::check("size", call.size));
    access(check, "svm_ptr", call.svm_ptr, Some(call.size))
}
