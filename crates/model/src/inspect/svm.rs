//! Shared virtual memory. Commands may also name ordinary memory, so an unknown pointer is seldom a fault.

use super::{buffers, common, features};
use crate::Check;
use crate::geometry::Span;
use crate::rules::general::unsupported_feature::Feature;
use crate::rules::general::{invalid_constant, list_count, zero_size};
use crate::rules::launch::exec_info;
use crate::rules::memory::svm_context::SvmContext;
use crate::rules::memory::svm_pointer::SvmPointer;
use crate::rules::memory::{copy_overlap, memory_flags, svm_allocation, svm_range};
use crate::state::objects::{Kernel, SvmBlock};
use crate::track::host_memory;
use clwhy_api::constants::*;
use clwhy_api::queries::CL_DEVICE_SVM_CAPABILITIES;
use clwhy_api::status::{CL_INVALID_OPERATION, CL_INVALID_VALUE};
use clwhy_api::{Address, CallId, args};

fn capabilities(check: &Check) -> u64 {
    let offered = check
        .devices()
        .filter_map(|it| it.number(CL_DEVICE_SVM_CAPABILITIES));
    offered.fold(0, |a, b| a | b)
}

pub fn allocate(check: &Check, call: args::clSVMAlloc) -> Option<()> {
    check.ensure(memory_flags::check(call.flags))?;
    check.ensure(zero_size::check("size", call.size))?;
    let offered = Some(capabilities(check)).filter(|offered| *offered != 0)?;
    (check.refused() || MEM_FLAGS.unknown_bits(call.flags) == 0).then_some(())?;
    buffers::allocatable(check, call.size)?;
    check.ensure(svm_allocation::check(
        call.flags,
        call.alignment,
        offered,
        check.refused(),
    ))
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

pub fn free(check: &Check, call: args::clSVMFree) -> Option<()> {
    match own_block(check, call.svm_pointer) {
        Some(block) => check.ensure(svm_range::check_free(block, call.svm_pointer)),
        None if check.refused_with(CL_INVALID_VALUE) && !check.is_explained() => {
            check.ensure(Err(SvmPointer::new("ptr".into(), call.svm_pointer)))
        }
        None => Some(()),
    }
}

pub fn enqueue_free(check: &Check, call: args::clEnqueueSVMFree) -> Option<()> {
    check.ensure(list_count::check_input(
        check.id,
        2,
        call.num_svm_pointers,
        call.svm_pointers,
    ))?;
    for pointer in check
        .memory()
        .words(call.svm_pointers, call.num_svm_pointers.into())
        .map(Address)
    {
        // The program's own function may take any pointer into a block.
        if let Some(block) = own_block(check, pointer).filter(|_| call.pfn_free_func.is_null()) {
            check.ensure(svm_range::check_free(block, pointer))?;
        }
    }
    Some(())
}

pub fn migrate(check: &Check, call: args::clEnqueueSVMMigrateMem) -> Option<()> {
    check.ensure(list_count::check_input(
        check.id,
        2,
        call.num_svm_pointers,
        call.svm_pointers,
    ))?;
    common::pointer(check, "svm_pointers", call.svm_pointers)?;
    let context = check.context()?;
    for (index, pointer) in (0..).zip(
        check
            .memory()
            .words(call.svm_pointers, call.num_svm_pointers.into())
            .map(Address),
    ) {
        let size = check
            .memory()
            .element(call.sizes, index)
            .filter(|_| !call.sizes.is_null())
            .unwrap_or_default();
        match context.svm.containing(pointer) {
            Some(block) => check.ensure(svm_range::check(block, "a range", pointer, size))?,
            None if check.refused_with(CL_INVALID_VALUE) && !check.is_explained() => check.ensure(
                Err(SvmPointer::new(format!("svm_pointers[{index}]"), pointer)),
            )?,
            None => {}
        }
    }
    Some(())
}

/// A pointer that a kernel is to follow lies in a block, unless the device shares all memory.
pub fn reachable(check: &Check, index: u32, pointer: Address) -> Option<()> {
    let offered = capabilities(check);
    if pointer.is_null() || offered & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0 {
        return Some(());
    }
    features::needs(check, Feature::Svm)?;
    let context = check.context()?;
    // A pointer may stand just past its block.
    let in_block = |pointer| context.svm.containing(pointer).is_some();
    let is_stray = !in_block(pointer) && !in_block(Address(pointer.0 - 1));
    // A freed block has a rule of its own.
    let is_sure =
        check.refused() || (check.model.sees_all() && !host_memory::was_freed_svm(check, pointer));
    if is_stray && is_sure {
        return check.ensure(Err(SvmPointer::new(format!("argument {index}"), pointer)));
    }
    Some(())
}

pub fn exec_info(check: &Check, call: args::clSetKernelExecInfo) -> Option<()> {
    check.get::<Kernel>(call.kernel)?;
    let name = call.param_name;
    if check.refused_with(CL_INVALID_VALUE) {
        check.ensure(invalid_constant::check_value(
            "param_name",
            &EXEC_INFO,
            name.into(),
        ))?;
    }
    check.ensure(exec_info::check(name, call.param_value_size))?;
    if call.param_value_size != 0 {
        common::pointer(check, "param_value", call.param_value)?;
    }
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => features::needs(check, Feature::Svm),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
            if check.memory().uint(call.param_value)? != 0 =>
        {
            features::needs(check, Feature::SystemSvm)
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM if check.refused_with(CL_INVALID_OPERATION) => {
            features::needs(check, Feature::Svm)
        }
        _ => Some(()),
    }
}

pub fn access(check: &Check, name: &str, pointer: Address, size: Option<u64>) -> Option<()> {
    common::host_pointer(check, name, pointer).filter(|()| size != Some(0))?;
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
    let (name, address) = match check.id {
        clwhy_api::CallId::clEnqueueMemFillINTEL => ("dst_ptr", "the address dst_ptr"),
        _ => ("svm_ptr", "the address svm_ptr"),
    };
    buffers::fill_pattern(check, call.pattern, call.pattern_size, span, address);
    access(check, name, call.svm_ptr, Some(call.size))
}

pub fn map(check: &Check, call: args::clEnqueueSVMMap) -> Option<()> {
    check.require(memory_flags::check_map(call.flags));
    check.require(zero_size::check("size", call.size));
    access(check, "svm_ptr", call.svm_ptr, Some(call.size))
}
