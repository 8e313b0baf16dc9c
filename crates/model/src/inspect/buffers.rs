//! Creating buffers, and the commands on them.

use super::common;
use crate::geometry::{Rect, Span};
use crate::rules::general::{invalid_constant, negative_size, zero_size};
use crate::rules::memory::buffer_range::{self, Access, Verb};
use crate::rules::memory::wrong_memory_type::{self, Wanted};
use crate::rules::memory::{
    allocation_too_large, copy_overlap, fill_pattern, host_access, host_pointer, map_overlap,
    memory_flags, pipe_settings, rect_pitch, rect_range, sub_buffer_alignment, svm_range,
    unmap_pointer,
};
use crate::state::failures::Leftover;
use crate::state::objects::{Layout, Memory, Ref};
use crate::{Check, lock};
use clwhy_api::constants::*;
use clwhy_api::queries::{CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_PIPE_MAX_PACKET_SIZE};
use clwhy_api::status::*;
use clwhy_api::{Address, CallId, Handle, args};

pub fn memory<'a>(
    check: &'a Check,
    name: &str,
    handle: Handle,
    wanted: Wanted,
) -> Option<Ref<'a, Memory>> {
    let memory = check.get::<Memory>(handle)?;
    check.ensure(wrong_memory_type::check(name, memory, wanted))?;
    Some(memory)
}

pub fn buffer<'a>(check: &'a Check, name: &str, handle: Handle) -> Option<Ref<'a, Memory>> {
    let buffer = memory(check, name, handle, Wanted::Buffer)?;
    aligned_for_queue(check, buffer);
    Some(buffer)
}

/// A sub-buffer may suit one device of its context and not the one that it is used on.
pub fn aligned_for_queue(check: &Check, memory: Ref<Memory>) -> Option<()> {
    let misaligned = check.refused_with(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    let (Layout::SubBuffer(span), true) = (&memory.layout, misaligned) else {
        return None;
    };
    let device = check.queue()?.device(check.host)?;
    check.ensure(sub_buffer_alignment::check(
        span.offset,
        [device],
        Some(memory),
    ))
}

/// Flags and host pointer, for any new memory object.
pub fn new_memory(check: &Check, flags: u64, host_ptr: Address) -> Option<()> {
    check.require(memory_flags::check(flags));
    if host_ptr.is_null() && flags & host_pointer::TAKES_POINTER != 0 {
        (!check.follow_leftover(Leftover::NullPointer)).then_some(())?;
    }
    check.ensure(host_pointer::check(flags, host_ptr))?;
    if !host_ptr.is_null() {
        common::host_pointer(check, "host_ptr", host_ptr)?;
    }
    Some(())
}

/// Whether the new memory has no flag or property by which an extension changes the rules.
pub fn is_plain_memory(check: &Check, flags: u64) -> bool {
    let has_properties = check.id.spec().params[1].0 == "properties"
        && check
            .memory()
            .properties(Address(check.words[1]))
            .next()
            .is_some();
    MEM_FLAGS.unknown_bits(flags) == 0 && !has_properties
}

pub fn allocatable(check: &Check, size: u64) -> Option<()> {
    if !check.refused() && check.devices().any(|it| size <= it.largest_allocation) {
        return Some(());
    }
    let limits = check.devices().filter_map(|device| {
        Some((
            check
                .ask(device.handle)
                .number(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            device,
        ))
    });
    let (limit, device) = limits.max_by_key(|(limit, _)| *limit)?;
    check.ensure(allocation_too_large::check(size, limit, &device.name))
}

pub fn fill_pattern(
    check: &Check,
    pattern: Address,
    size: u64,
    fill: Span,
    offset_name: &str,
) -> Option<()> {
    common::pointer(check, "pattern", pattern);
    check.ensure(fill_pattern::check(size, fill, offset_name))
}

pub fn create(check: &Check, flags: u64, size: u64, host_ptr: Address) -> Option<()> {
    new_memory(check, flags, host_ptr);
    (check.refused() || is_plain_memory(check, flags)).then_some(())?;
    check.ensure(zero_size::check("size", size))?;
    if !host_ptr.is_null()
        && let Some(block) = check.context()?.svm.containing(host_ptr)
    {
        check.ensure(svm_range::check(block, "host_ptr", host_ptr, size))?;
    }
    allocatable(check, size)
}

pub fn sub_buffer(check: &Check, call: args::clCreateSubBuffer) -> Option<()> {
    let parent = memory(check, "buffer", call.buffer, Wanted::WholeBuffer)?;
    if check.require(memory_flags::check(call.flags)) {
        check.require(memory_flags::check_derived(call.flags, parent));
    }
    let kind = call.buffer_create_type.into();
    let verdict = invalid_constant::check_value;
    check.ensure(verdict("buffer_create_type", &BUFFER_CREATE_TYPES, kind))?;
    common::pointer(check, "buffer_create_info", call.buffer_create_info)?;
    let span = check.memory().span(call.buffer_create_info)?;
    check.ensure(negative_size::check(
        || "the region's origin".into(),
        span.offset,
    ))?;
    check.ensure(negative_size::check(
        || "the region's size".into(),
        span.size,
    ))?;
    check.require(zero_size::check("the region's size", span.size));
    check.require(buffer_range::check(
        parent,
        Access::new(Verb::Covers, "origin", span),
    ));
    let devices = check.context()?.devices(check.host);
    check.ensure(sub_buffer_alignment::check(span.offset, devices, None))
}

pub fn pipe(check: &Check, call: args::clCreatePipe) -> Option<()> {
    check.ensure(zero_size::check(
        "pipe_packet_size",
        call.pipe_packet_size.into(),
    ))?;
    check.ensure(zero_size::check(
        "pipe_max_packets",
        call.pipe_max_packets.into(),
    ))?;
    // Vendors have given the properties a use.
    let properties = check
        .host
        .word(call.properties)
        .filter(|_| check.refused_with(CL_INVALID_VALUE));
    let limits = check
        .devices()
        .filter_map(|it| check.ask(it.handle).number(CL_DEVICE_PIPE_MAX_PACKET_SIZE));
    check.ensure(pipe_settings::check(
        call.flags,
        properties.is_some(),
        call.pipe_packet_size,
        limits.max(),
    ))
}

/// Reads and writes take the same arguments, so one type serves for both.
pub fn transfer(check: &Check, call: args::clEnqueueReadBuffer) -> Option<()> {
    let verb = if check.id == CallId::clEnqueueReadBuffer {
        Verb::Reads
    } else {
        Verb::Writes
    };
    let buffer = buffer(check, "buffer", call.buffer)?;
    let span = Span::new(call.offset, call.size);
    check.require(buffer_range::check(
        buffer,
        Access::new(verb, "offset", span),
    ));
    check.require(host_access::check(
        buffer,
        verb == Verb::Reads,
        verb == Verb::Writes,
    ));
    match call.size {
        0 => check
            .explain_by(|| zero_size::check("size", 0))
            .then_some(()),
        _ => common::host_pointer(check, "ptr", call.ptr),
    }
}

pub fn copy(check: &Check, call: args::clEnqueueCopyBuffer) -> Option<()> {
    let source = buffer(check, "src_buffer", call.src_buffer)?;
    let target = buffer(check, "dst_buffer", call.dst_buffer)?;
    let from = Span::new(call.src_offset, call.size);
    let to = Span::new(call.dst_offset, call.size);
    check.explain_by(|| zero_size::check("size", call.size));
    check.ensure(buffer_range::check(
        source,
        Access::new(Verb::Reads, "src_offset", from),
    ))?;
    check.ensure(buffer_range::check(
        target,
        Access::new(Verb::Writes, "dst_offset", to),
    ))?;
    check.ensure(copy_overlap::check_buffers(source, from, target, to))
}

/// One side of a rectangle transfer; `side` begins the names of its parameters.
fn rect(
    check: &Check,
    side: &'static str,
    origin: Address,
    region: [u64; 3],
    pitches: [u64; 2],
) -> Option<Rect> {
    let name = match side {
        "buffer" => "buffer_origin",
        "host" => "host_origin",
        "src" => "src_origin",
        _ => "dst_origin",
    };
    let rect = Rect::new(common::triple(check, name, origin)?, region, pitches);
    check.ensure(rect_pitch::check(side, rect))?;
    check.require(rect_pitch::check_multiple(side, rect));
    Some(rect)
}

fn rect_region(check: &Check, region: Address) -> Option<[u64; 3]> {
    let region = common::triple(check, "region", region)?;
    check.ensure(zero_size::check_region(region))?;
    Some(region)
}

pub fn rect_transfer(check: &Check, call: args::clEnqueueReadBufferRect) -> Option<()> {
    let verb = if check.id == CallId::clEnqueueReadBufferRect {
        Verb::Reads
    } else {
        Verb::Writes
    };
    let buffer = buffer(check, "buffer", call.buffer)?;
    check.require(host_access::check(
        buffer,
        verb == Verb::Reads,
        verb == Verb::Writes,
    ));
    common::host_pointer(check, "ptr", call.ptr);
    let region = rect_region(check, call.region)?;
    let pitches = [call.buffer_row_pitch, call.buffer_slice_pitch];
    let inside = rect(check, "buffer", call.buffer_origin, region, pitches);
    rect(
        check,
        "host",
        call.host_origin,
        region,
        [call.host_row_pitch, call.host_slice_pitch],
    );
    check.ensure(rect_range::check(buffer, verb, "buffer", inside?))
}

pub fn rect_copy(check: &Check, call: args::clEnqueueCopyBufferRect) -> Option<()> {
    let source = buffer(check, "src_buffer", call.src_buffer)?;
    let target = buffer(check, "dst_buffer", call.dst_buffer)?;
    let region = rect_region(check, call.region)?;
    let from = rect(
        check,
        "src",
        call.src_origin,
        region,
        [call.src_row_pitch, call.src_slice_pitch],
    )?;
    let to = rect(
        check,
        "dst",
        call.dst_origin,
        region,
        [call.dst_row_pitch, call.dst_slice_pitch],
    )?;
    check.ensure(rect_range::check(source, Verb::Reads, "src", from))?;
    check.ensure(rect_range::check(target, Verb::Writes, "dst", to))?;
    // The versions of the specification agree only where both pitches differ.
    let both_differ = from.row_pitch != to.row_pitch && from.slice_pitch != to.slice_pitch;
    if source.is(target) && (both_differ || check.refused_with(CL_INVALID_VALUE)) {
        check.ensure(rect_pitch::check_same(from, to))?;
    }
    let driver_says_so = check.refused_with(CL_MEM_COPY_OVERLAP);
    check.ensure(copy_overlap::check_rects(
        source,
        from,
        target,
        to,
        driver_says_so,
    ))
}

pub fn fill(check: &Check, call: args::clEnqueueFillBuffer) -> Option<()> {
    let buffer = buffer(check, "buffer", call.buffer)?;
    let span = Span::new(call.offset, call.size);
    fill_pattern(check, call.pattern, call.pattern_size, span, "offset");
    check.explain_by(|| zero_size::check("size", call.size));
    check.ensure(buffer_range::check(
        buffer,
        Access::new(Verb::Fills, "offset", span),
    ))
}

pub fn map_access(check: &Check, memory: Ref<Memory>, flags: u64) -> Option<()> {
    check.ensure(memory_flags::check_map(flags))?;
    let writes = flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION) != 0;
    check.ensure(host_access::check(memory, flags & CL_MAP_READ != 0, writes))
}

pub fn map(check: &Check, call: args::clEnqueueMapBuffer) -> Option<()> {
    let buffer = buffer(check, "buffer", call.buffer)?;
    let span = Span::new(call.offset, call.size);
    check.require(zero_size::check("size", call.size));
    check.require(buffer_range::check(
        buffer,
        Access::new(Verb::Maps, "offset", span),
    ));
    map_access(check, buffer, call.map_flags)?;
    let refused = check.refused_with(CL_INVALID_OPERATION);
    let verdict = map_overlap::check(span, call.map_flags, refused, &lock(&buffer.mappings));
    check.ensure(verdict)
}

pub fn unmap(check: &Check, call: args::clEnqueueUnmapMemObject) -> Option<()> {
    let memory = check.get::<Memory>(call.memobj)?;
    let verdict = unmap_pointer::check(memory, call.mapped_ptr, &lock(&memory.mappings));
    if verdict.is_err() && call.mapped_ptr.is_null() && check.follow_leftover(Leftover::NullPointer)
    {
        return None;
    }
    check.ensure(verdict)
}
