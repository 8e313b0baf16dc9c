//! Shared virtual memory, and Intel's unified shared memory where that differs. Commands may also
//! name ordinary memory, so an unknown pointer is seldom a fault.

use super::{buffers, common};
use crate::check::{Check, Checked, OrStop, only_if};
use crate::geometry::Span;
use crate::rules::extensions::usm_allocation;
use crate::rules::general::unsupported_feature::{self, Feature};
use crate::rules::general::{invalid_constant, list_count, zero_size};
use crate::rules::launch::exec_info;
use crate::rules::memory::{
    copy_overlap, fill_pattern, memory_flags, svm_allocation, svm_context, svm_pointer, svm_range,
};
use crate::state::block_kind::BlockKind;
use crate::state::objects::{Kernel, SvmBlock};
use crate::track::host_memory;
use clwhy_api::constants::*;
use clwhy_api::param::Meaning;
use clwhy_api::queries::{CL_DEVICE_SVM_CAPABILITIES, CL_MEM_ALLOC_FLAGS_INTEL};
use clwhy_api::status::{
    CL_INVALID_ARG_VALUE, CL_INVALID_OPERATION, CL_INVALID_PROPERTY, CL_INVALID_VALUE,
};
use clwhy_api::{Address, CallId, args};

fn capabilities(check: &Check) -> u64 {
    let offered = check
        .devices()
        .map(|it| it.number(CL_DEVICE_SVM_CAPABILITIES));
    offered.flatten().fold(0, |a, b| a | b)
}

fn needs(check: &Check, feature: Feature) -> Checked {
    common::on_any_device(check, |it| unsupported_feature::check_feature(feature, it))
}

pub fn allocate(check: &Check, call: args::clSVMAlloc) -> Checked {
    memory_flags::check(call.flags)?;
    zero_size::check("size", call.size)?;
    let offered = capabilities(check);
    only_if(offered != 0 && (check.refused() || MEM_FLAGS.unknown_bits(call.flags) == 0))?;
    buffers::allocatable(check, call.size)?;
    svm_allocation::check(call.flags, call.alignment, offered, check.refused())?;
    Ok(())
}

pub fn allocate_usm(check: &Check, properties: Address, size: u64, alignment: u32) -> Checked {
    zero_size::check("size", size)?;
    let (memory, key) = (check.memory(), u64::from(CL_MEM_ALLOC_FLAGS_INTEL));
    let flags = memory.property(properties, key).unwrap_or_default();
    let blamed = check.refused_with(CL_INVALID_VALUE);
    usm_allocation::check(check.id, flags, alignment, blamed)?;
    if check.refused_with(CL_INVALID_PROPERTY) {
        invalid_constant::check_flags("CL_MEM_ALLOC_FLAGS_INTEL", &USM_ALLOCATION_FLAGS, flags)?;
    }
    if check.refused_with(CL_INVALID_OPERATION) {
        common::on_any_device(check, |it| {
            usm_allocation::check_offered(check.host, check.id, it.handle)
        })?;
    }
    // Another property can lift the limit.
    only_if(check.refused() || memory.properties(properties).all(|it| it.0 == key))?;
    buffers::allocatable(check, size)
}

/// The block in the call's context. One of another context is a fault.
fn own_block(check: &Check, pointer: Address) -> Checked<Option<SvmBlock>> {
    let Some(context) = check.context() else {
        return Ok(None);
    };
    // To another context, a host block is the ordinary memory that any copy takes.
    let copies = check.id.core() == CallId::clEnqueueSVMMemcpy && !check.refused();
    match svm_context::check(&check.model.svm_owners, context, pointer) {
        Err(foreign) if copies && foreign.block.kind == BlockKind::HostUsm => Ok(None),
        checked => Ok(checked?),
    }
}

fn blames_pointer(check: &Check) -> bool {
    check.refused_with(CL_INVALID_VALUE) && !check.is_explained()
}

pub fn free(check: &Check, call: args::clSVMFree) -> Checked {
    let block = own_block(check, call.svm_pointer)?;
    if blames_pointer(check) {
        svm_pointer::check("ptr", call.svm_pointer, block)?;
    }
    svm_range::check_free(block.or_not_applicable()?, call.svm_pointer)?;
    Ok(())
}

pub fn enqueue_free(check: &Check, call: args::clEnqueueSVMFree) -> Checked {
    let (count, list) = (call.num_svm_pointers, call.svm_pointers);
    list_count::check_input(check.id, 2, count, list)?;
    for pointer in check.memory().words(list, count.into()).map(Address) {
        let block = check.value(own_block(check, pointer)).flatten();
        // The program's own function may take any pointer into a block.
        if let Some(block) = block.filter(|_| call.pfn_free_func.is_null()) {
            svm_range::check_free(block, pointer)?;
        }
    }
    Ok(())
}

pub fn migrate(check: &Check, call: args::clEnqueueSVMMigrateMem) -> Checked {
    let (count, list) = (call.num_svm_pointers, call.svm_pointers);
    list_count::check_input(check.id, 2, count, list)?;
    common::pointer(check, "svm_pointers", list)?;
    let (context, memory) = (check.known_context()?, check.memory());
    for (index, pointer) in (0..).zip(memory.words(list, count.into()).map(Address)) {
        let block = context.svm.containing(pointer);
        if blames_pointer(check) {
            svm_pointer::check(format_args!("svm_pointers[{index}]"), pointer, block)?;
        }
        let size = memory.element(call.sizes, index);
        if let (Some(block), Some(size), false) = (block, size, call.sizes.is_null()) {
            svm_range::check(block, "a range", pointer, size)?;
        }
    }
    Ok(())
}

/// A pointer that a kernel is to follow lies in a block, unless the device shares all memory.
pub fn reachable(check: &Check, index: u32, pointer: Address) -> Checked {
    only_if(!pointer.is_null() && capabilities(check) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM == 0)?;
    needs(check, Feature::Svm)?;
    let context = check.known_context()?;
    // A freed block has a rule of its own.
    let is_sure =
        check.refused() || (check.model.sees_all() && !host_memory::was_freed_svm(check, pointer));
    only_if(is_sure)?;
    Ok(svm_pointer::check_argument(context, index, pointer)?)
}

/// Before version 1.1 of Intel's extension, a driver may refuse a pointer that lies in no block.
pub fn refused_argument(check: &Check, index: u32, pointer: Address) -> Checked {
    if check.refused_with(CL_INVALID_ARG_VALUE) && !pointer.is_null() {
        host_memory::check_freed_parameter(check, pointer)?;
        own_block(check, pointer)?;
        svm_pointer::check_argument(check.known_context()?, index, pointer)?;
    }
    Ok(())
}

pub fn exec_info(check: &Check, call: args::clSetKernelExecInfo) -> Checked {
    check.operand::<Kernel>(call.kernel)?;
    let name = call.param_name;
    if check.refused_with(CL_INVALID_VALUE) {
        let parameter = ("param_name", Meaning::Enum(&EXEC_INFO));
        invalid_constant::check_parameter(parameter, name.into(), common::offers(check))?;
    }
    exec_info::check(name, call.param_value_size)?;
    if call.param_value_size != 0 {
        common::pointer(check, "param_value", call.param_value)?;
    }
    if name == CL_KERNEL_EXEC_INFO_SVM_PTRS {
        return needs(check, Feature::Svm);
    }
    only_if(name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM)?;
    match check.memory().uint(call.param_value).or_unreadable()? {
        0 if check.refused_with(CL_INVALID_OPERATION) => needs(check, Feature::Svm),
        0 => Ok(()),
        _ => needs(check, Feature::SystemSvm),
    }
}

pub fn access(check: &Check, name: &str, pointer: Address, size: Option<u64>) -> Checked {
    common::host_pointer(check, name, pointer)?;
    only_if(size != Some(0))?;
    if let (Some(block), Some(size)) = (own_block(check, pointer)?, size) {
        svm_range::check(block, name, pointer, size)?;
    }
    Ok(())
}

pub fn copy(check: &Check, call: args::clEnqueueSVMMemcpy) -> Checked {
    let (from, to, size) = (call.src_ptr, call.dst_ptr, call.size);
    check.explain_by(|| zero_size::check("size", size));
    only_if(size != 0)?;
    check.require(access(check, "src_ptr", from, Some(size)));
    check.require(access(check, "dst_ptr", to, Some(size)));
    only_if(!check.found_fault())?;
    Ok(copy_overlap::check_pointers(from, to, size)?)
}

pub fn fill(check: &Check, call: args::clEnqueueSVMMemFill) -> Checked {
    let span = Span::new(call.svm_ptr.0, call.size);
    let (name, address) = match check.id {
        CallId::clEnqueueMemFillINTEL => ("dst_ptr", "the address dst_ptr"),
        _ => ("svm_ptr", "the address svm_ptr"),
    };
    check.require(common::pointer(check, "pattern", call.pattern));
    check.require(fill_pattern::check(call.pattern_size, span, address));
    access(check, name, call.svm_ptr, Some(call.size))
}

pub fn map(check: &Check, call: args::clEnqueueSVMMap) -> Checked {
    check.require(memory_flags::check_map(call.flags));
    check.require(zero_size::check("size", call.size));
    access(check, "svm_ptr", call.svm_ptr, Some(call.size))
}

/// Intel's extension leaves open which ranges a hint may name.
pub fn hint(check: &Check, pointer: Address, size: u64) -> Checked {
    only_if(check.refused())?;
    access(check, "ptr", pointer, Some(size))
}
