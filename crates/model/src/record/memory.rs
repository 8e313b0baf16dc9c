//! Records memory objects, their mappings and SVM blocks.

use super::{create, insert};
use crate::geometry::Span;
use crate::rules::memory::memory_flags::{DEVICE_ACCESS, HOST_ACCESS};
use crate::rules::process::gap::Gap;
use crate::state::block_kind::BlockKind;
use crate::state::objects::{AccessKind, Detail, Layout, Mapping, Memory, SvmBlock};
use crate::track::{contents, holdings, races};
use crate::{Check, lock};
use clwhy_api::constants::CL_MEM_SVM_FINE_GRAIN_BUFFER;
use clwhy_api::queries::CL_MEM_ASSOCIATED_MEMOBJECT;
use clwhy_api::{Address, Call, Handle, args};

pub fn buffer(check: &Check, handle: Handle, flags: u64, size: u64) {
    if size == 0 {
        // Imported memory brings its own size.
        return described_by_driver(check, handle);
    }
    let mut memory = Memory::new(flags, Layout::Buffer { size });
    holdings::created(check, handle, &mut memory);
    contents::created(check, &mut memory, None);
    create(check, handle, Detail::Memory(memory.into()));
}

pub fn sub_buffer(check: &Check, handle: Handle, call: args::clCreateSubBuffer) {
    let span = check.memory().span(call.buffer_create_info);
    let (Some(parent), Some(span)) = (check.get::<Memory>(call.buffer), span) else {
        return described_by_driver(check, handle);
    };
    let inherited = |group: u64| match call.flags & group {
        0 => parent.flags & group,
        _ => 0,
    };
    let flags = call.flags | inherited(DEVICE_ACCESS) | inherited(HOST_ACCESS);
    let memory = Memory::new(flags, Layout::SubBuffer(span));
    create(check, handle, Detail::Memory(memory.into()));
}

pub fn described_by_driver(check: &Check, handle: Handle) {
    let Some(mut memory) = Memory::ask(check.host, handle) else {
        return check.note_gap(Gap::Undescribed);
    };
    let parent = check.ask(handle).number(CL_MEM_ASSOCIATED_MEMOBJECT);
    let parent = parent.and_then(|parent| check.object(Handle(parent)));
    if parent.is_none() {
        holdings::created(check, handle, &mut memory);
    }
    contents::created(check, &mut memory, parent.as_ref());
    let owner = parent.or_else(|| check.subject().cloned());
    insert(check, handle, owner, Detail::Memory(memory.into()));
}

/// The program has learnt where a buffer lies on the device, and so any kernel may write it unseen.
pub fn device_address(check: &Check, answer: Address) -> Option<()> {
    let (address, context) = (check.host.word(answer)?, check.context()?);
    let (storage, offset) = check.subject()?.typed::<Memory>()?.storage();
    let whole = storage.typed::<Memory>()?;
    whole.contents.iter().for_each(|it| it.settle());
    // Several devices have an address each.
    if context.devices.len() == 1 {
        let start = Address(address.checked_sub(offset)?);
        storage.note_use_as_argument();
        context
            .device_addresses
            .insert(start, whole.buffer_size()?, storage);
    }
    Some(())
}

pub fn map_buffer(check: &Check, pointer: Address, call: args::clEnqueueMapBuffer) {
    let span = Span::new(call.offset, call.size);
    let extent = (Some(span), None);
    map(check, call.buffer, pointer, call.map_flags, extent);
}

pub fn map_image(check: &Check, pointer: Address, call: args::clEnqueueMapImage) {
    let [origin, region] = [call.origin, call.region].map(|it| check.memory().triple(it));
    let extent = (None, origin.zip(region).map(Into::into));
    map(check, call.image, pointer, call.map_flags, extent);
}

fn map(
    check: &Check,
    object: Handle,
    pointer: Address,
    flags: u64,
    (span, pixels): (Option<Span>, Option<[[u64; 3]; 2]>),
) {
    let mapping = Mapping {
        pointer,
        span,
        pixels,
        writes: AccessKind::Map(flags).maps_for_writing(),
        site: check.site(),
    };
    if let Some(memory) = check.get::<Memory>(object) {
        lock(&memory.mappings).push(mapping);
    }
}

pub fn unmap(check: &Check, call: args::clEnqueueUnmapMemObject) {
    if let Some(memory) = check.get::<Memory>(call.memobj)
        && let mut mappings = lock(&memory.mappings)
        && let Some(position) = (mappings.iter()).rposition(|it| it.pointer == call.mapped_ptr)
    {
        mappings.swap_remove(position);
    }
}

pub fn svm_block(check: &Check, start: Address, size: u64, flags: u64) {
    let (born, Some(context)) = (check.site(), check.context()) else {
        return;
    };
    if !start.is_null() {
        if context.svm.is_unused() {
            check.model.svm_owners.add(context.object);
        }
        let kind = BlockKind::allocated_by(check.id);
        let allocation = holdings::svm_created(check, kind, size);
        let block = SvmBlock {
            kind,
            start,
            size,
            flags,
            born,
        };
        context.svm.insert(block, allocation);
    }
    let flags = match check.call() {
        Call::clSVMAlloc(call) => call.flags,
        _ => CL_MEM_SVM_FINE_GRAIN_BUFFER,
    };
    context.races.note_svm(start, flags);
}

pub fn free_block(check: &Check, start: Address) {
    if let Some(context) = check.context() {
        context.svm.remove(start);
        races::svm_freed(check, context, start);
    }
}

/// It waits for the commands that use the block, and a kernel can use one unseen.
pub fn blocking_free(check: &Check, call: args::clMemBlockingFreeINTEL) {
    if let Some(context) = check.context() {
        context.each_timeline(|it| it.everything().suppose_end());
    }
    free_block(check, call.ptr);
}

pub fn svm_free(check: &Check, call: args::clEnqueueSVMFree) {
    // A function of the program's own does the freeing, with `clSVMFree`.
    if call.pfn_free_func.is_null() {
        let count = call.num_svm_pointers.into();
        let pointers = check.memory().words(call.svm_pointers, count);
        pointers.for_each(|pointer| free_block(check, Address(pointer)));
    }
}
