//! Creating buffers, and the commands on them.

use super::common;
use crate::check::{Check, Checked, OrStop, only_if};
use crate::geometry::{Rect, Span};
use crate::rules::general::{invalid_constant, negative_size, zero_size};
use crate::rules::memory::buffer_range::{self, Verb};
use crate::rules::memory::wrong_memory_type::{self, MemoryType};
use crate::rules::memory::{
    allocation_too_large, copy_overlap, fill_pattern, host_access, host_pointer, long_fill,
    map_overlap, memory_flags, pipe_settings, rect_pitch, rect_range, sub_buffer_alignment,
    svm_range, unmap_pointer,
};
use crate::state::failures::Leftover;
use crate::state::objects::{Layout, Memory, Ref};
use clwhy_api::additions::{ADDED_MEM_FLAGS, CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL};
use clwhy_api::constants::*;
use clwhy_api::queries::{CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_PIPE_MAX_PACKET_SIZE};
use clwhy_api::status::*;
use clwhy_api::{Address, Handle, args};

pub fn memory<'a>(
    check: &'a Check,
    name: &str,
    handle: Handle,
    wanted: MemoryType,
) -> Checked<Ref<'a, Memory>> {
    let memory = check.operand(handle)?;
    wrong_memory_type::check(name, memory, wanted)?;
    Ok(memory)
}

pub fn buffer<'a>(check: &'a Check, name: &str, handle: Handle) -> Checked<Ref<'a, Memory>> {
    let buffer = memory(check, name, handle, MemoryType::Buffer)?;
    check.require(aligned_for_queue(check, buffer));
    Ok(buffer)
}

/// A sub-buffer may suit one device of its context and not the one that it is used on.
#[inline]
pub fn aligned_for_queue(check: &Check, memory: Ref<Memory>) -> Checked {
    if let Layout::SubBuffer(span) = memory.layout
        && check.refused_with(CL_MISALIGNED_SUB_BUFFER_OFFSET)
    {
        sub_buffer_alignment::check(span.offset, [check.queue_device()?], Some(memory))?;
    }
    Ok(())
}

/// Flags and host pointer, for any new memory object.
pub fn new_memory(check: &Check, flags: u64, host_ptr: Address) -> Checked {
    check.require(memory_flags::check(flags));
    if host_ptr.is_null() && flags & host_pointer::TAKES_POINTER != 0 {
        common::unless_leftover(check, Leftover::NullPointer)?;
    }
    host_pointer::check(flags, host_ptr)?;
    only_if(!host_ptr.is_null())?;
    common::host_pointer(check, "host_ptr", host_ptr)
}

pub fn allocatable(check: &Check, size: u64) -> Checked {
    if !check.refused() && check.devices().any(|it| size <= it.largest_allocation) {
        return Ok(());
    }
    let limit = |device| check.ask(device).number(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    let limits = check
        .devices()
        .filter_map(|it| Some((limit(it.handle)?, it)));
    let (limit, device) = limits.max_by_key(|(limit, _)| *limit).or_unreadable()?;
    Ok(allocation_too_large::check(
        size,
        limit,
        check.ask(device.handle),
    )?)
}

pub fn create(check: &Check, flags: u64, size: u64, host_ptr: Address) -> Checked {
    let flags = check.with_listed_flags(flags);
    check.require(new_memory(check, flags, host_ptr));
    only_if(check.is_plain_memory(flags) || (check.refused() && !check.imports_layout()))?;
    zero_size::check("size", size)?;
    if !host_ptr.is_null()
        && let Some(block) = check.known_context()?.svm.containing(host_ptr)
    {
        svm_range::check(block, "host_ptr", host_ptr, size)?;
    }
    let unrestricted = flags & CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL;
    only_if(ADDED_MEM_FLAGS.offered_bits(unrestricted, common::offers(check)) == 0)?;
    allocatable(check, size)
}

pub fn sub_buffer(check: &Check, call: args::clCreateSubBuffer) -> Checked {
    let parent = memory(check, "buffer", call.buffer, MemoryType::WholeBuffer)?;
    if check.require(memory_flags::check(call.flags)) {
        check.require(memory_flags::check_derived(call.flags, parent));
    }
    let (kind, info) = (call.buffer_create_type.into(), call.buffer_create_info);
    invalid_constant::check_value("buffer_create_type", &BUFFER_CREATE_TYPES, kind)?;
    common::pointer(check, "buffer_create_info", info)?;
    let span = check.memory().span(info).or_unreadable()?;
    negative_size::check("the region's origin", span.offset)?;
    negative_size::check("the region's size", span.size)?;
    check.require(zero_size::check("the region's size", span.size));
    check.require(buffer_range::check(parent, Verb::Covers, "origin", span));
    let devices = check.known_context()?.devices(check.host);
    Ok(sub_buffer_alignment::check(span.offset, devices, None)?)
}

pub fn pipe(check: &Check, call: args::clCreatePipe) -> Checked {
    let size = call.pipe_packet_size;
    zero_size::check("pipe_packet_size", size.into())?;
    zero_size::check("pipe_max_packets", call.pipe_max_packets.into())?;
    // Vendors have given the properties a use.
    let has_properties =
        check.refused_with(CL_INVALID_VALUE) && check.host.word(call.properties).is_some();
    let limit = |device| check.ask(device).number(CL_DEVICE_PIPE_MAX_PACKET_SIZE);
    let most = check.devices().filter_map(|it| limit(it.handle)).max();
    pipe_settings::check(
        call.flags,
        has_properties,
        size,
        most,
        common::offers(check),
    )?;
    Ok(())
}

/// Reads and writes take the same arguments, so one type serves for both.
pub fn transfer(check: &Check, verb: Verb, call: args::clEnqueueReadBuffer) -> Checked {
    let buffer = buffer(check, "buffer", call.buffer)?;
    let span = Span::new(call.offset, call.size);
    check.require(buffer_range::check(buffer, verb, "offset", span));
    check.require(host_access::check_transfer(buffer, verb));
    check.explain_by(|| zero_size::check("size", call.size));
    only_if(call.size != 0)?;
    common::host_pointer(check, "ptr", call.ptr)
}

pub fn copy(check: &Check, call: args::clEnqueueCopyBuffer) -> Checked {
    let source = buffer(check, "src_buffer", call.src_buffer)?;
    let target = buffer(check, "dst_buffer", call.dst_buffer)?;
    let from = Span::new(call.src_offset, call.size);
    let to = Span::new(call.dst_offset, call.size);
    check.explain_by(|| zero_size::check("size", call.size));
    buffer_range::check(source, Verb::Reads, "src_offset", from)?;
    buffer_range::check(target, Verb::Writes, "dst_offset", to)?;
    Ok(copy_overlap::check_buffers(source, from, target, to)?)
}

/// One side of a rectangle transfer; `side` begins the names of its parameters.
fn rect(
    check: &Check,
    side: &str,
    origin: Address,
    region: [u64; 3],
    pitches: [u64; 2],
) -> Checked<Rect> {
    let origin = common::triple(check, format_args!("{side}_origin"), origin)?;
    let rect = Rect::new(origin, region, pitches);
    rect_pitch::check(side, rect)?;
    check.require(rect_pitch::check_multiple(side, rect));
    Ok(rect)
}

pub fn rect_transfer(check: &Check, verb: Verb, call: args::clEnqueueReadBufferRect) -> Checked {
    let buffer = buffer(check, "buffer", call.buffer)?;
    check.require(host_access::check_transfer(buffer, verb));
    check.require(common::host_pointer(check, "ptr", call.ptr));
    let region = common::triple(check, "region", call.region)?;
    zero_size::check_region(region)?;
    let pitches = [call.buffer_row_pitch, call.buffer_slice_pitch];
    let inside = check.value(rect(check, "buffer", call.buffer_origin, region, pitches));
    let pitches = [call.host_row_pitch, call.host_slice_pitch];
    check.require(rect(check, "host", call.host_origin, region, pitches));
    if let Some(inside) = inside {
        rect_range::check(buffer, verb, "buffer", inside)?;
    }
    Ok(())
}

pub fn rect_copy(check: &Check, call: args::clEnqueueCopyBufferRect) -> Checked {
    let source = buffer(check, "src_buffer", call.src_buffer)?;
    let target = buffer(check, "dst_buffer", call.dst_buffer)?;
    let region = common::triple(check, "region", call.region)?;
    zero_size::check_region(region)?;
    let pitches = [call.src_row_pitch, call.src_slice_pitch];
    let from = rect(check, "src", call.src_origin, region, pitches)?;
    let pitches = [call.dst_row_pitch, call.dst_slice_pitch];
    let to = rect(check, "dst", call.dst_origin, region, pitches)?;
    rect_range::check(source, Verb::Reads, "src", from)?;
    rect_range::check(target, Verb::Writes, "dst", to)?;
    if source.is(target) {
        rect_pitch::check_same(from, to, check.refused_with(CL_INVALID_VALUE))?;
    }
    let blamed = check.refused_with(CL_MEM_COPY_OVERLAP);
    Ok(copy_overlap::check_rects(source, from, target, to, blamed)?)
}

pub fn fill(check: &Check, call: args::clEnqueueFillBuffer) -> Checked {
    let buffer = buffer(check, "buffer", call.buffer)?;
    let span = Span::new(call.offset, call.size);
    check.require(common::pointer(check, "pattern", call.pattern));
    check.require(fill_pattern::check(call.pattern_size, span, "offset"));
    check.explain_by(|| zero_size::check("size", call.size));
    buffer_range::check(buffer, Verb::Fills, "offset", span)?;
    only_if(check.host.lifts().is_none())?;
    Ok(long_fill::check(
        span,
        call.pattern_size,
        check.queue_device()?,
    )?)
}

pub fn map(check: &Check, call: args::clEnqueueMapBuffer) -> Checked {
    let buffer = buffer(check, "buffer", call.buffer)?;
    let span = Span::new(call.offset, call.size);
    check.require(zero_size::check("size", call.size));
    check.require(buffer_range::check(buffer, Verb::Maps, "offset", span));
    memory_flags::check_map(call.map_flags)?;
    host_access::check_map(buffer, call.map_flags)?;
    let blamed = check.refused_with(CL_INVALID_OPERATION);
    Ok(map_overlap::check(buffer, span, call.map_flags, blamed)?)
}

pub fn unmap(check: &Check, call: args::clEnqueueUnmapMemObject) -> Checked {
    let verdict = unmap_pointer::check(check.operand(call.memobj)?, call.mapped_ptr);
    if verdict.is_err() && call.mapped_ptr.is_null() {
        common::unless_leftover(check, Leftover::NullPointer)?;
    }
    Ok(verdict?)
}
