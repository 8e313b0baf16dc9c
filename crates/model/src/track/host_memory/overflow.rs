//! Finds each pointer of a call that comes with a size, for `host-overflow`.

use crate::Check;
use crate::check::{Checked, OrStop, only_if};
use crate::geometry::Rect;
use crate::rules::host_memory::host_overflow;
use crate::rules::memory::host_pointer::{self, TAKES_POINTER};
use crate::state::objects::{AccessKind, MemoryAccess};
use crate::state::region::Region;
use clwhy_api::constants::CL_MEM_OBJECT_IMAGE1D_ARRAY;
use clwhy_api::param::Meaning;
use clwhy_api::queries::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES};
use clwhy_api::{Address, Call, CallId, Effect, Handle, Kind};
use std::fmt::Display;

/// A call that is wrong in another way may never get to the memory.
pub fn raise(check: &Check, checked: Checked) {
    if !check.found_fault() {
        check.require(checked);
    }
}

fn bytes(check: &Check, name: impl Display, pointer: Address, size: u64, writes: bool) -> Checked {
    if let Some(region) = Region::bytes(pointer, size) {
        host_overflow::check(check.host, name, region, writes)?;
    }
    Ok(())
}

fn text(check: &Check, name: impl Display, text: Address) -> Checked {
    let (host, takes_length) = (check.host, check.id == CallId::clCreateProgramWithSource);
    host_overflow::check_text(host, host, name, text, takes_length).map_err(Into::into)
}

pub fn transfer(check: &Check, accesses: &[MemoryAccess]) -> Checked {
    for access in accesses {
        if let Some(region) = access.host_region() {
            let writes = access.kind == AccessKind::Write;
            let name = match check.id.core() {
                CallId::clEnqueueSVMMemcpy if writes => "dst_ptr",
                CallId::clEnqueueSVMMemcpy => "src_ptr",
                _ if matches!(
                    check.id,
                    CallId::clEnqueueMemFillINTEL | CallId::clEnqueueMemsetINTEL
                ) =>
                {
                    "dst_ptr"
                }
                CallId::clEnqueueSVMMemFill | CallId::clEnqueueSVMMap => "svm_ptr",
                _ => "ptr",
            };
            host_overflow::check(check.host, name, region, writes)?;
        }
    }
    let (pattern, size) = match check.call_in_line() {
        Call::clEnqueueFillBuffer(it) => (it.pattern, it.pattern_size),
        Call::clEnqueueSVMMemFill(it) => (it.pattern, it.pattern_size),
        _ => return Ok(()),
    };
    bytes(check, "pattern", pattern, size, false)
}

/// `layout` is the new image's type, the size of a pixel, its extent and its pitches.
pub fn check_image_creation(
    check: &Check,
    host_ptr: Address,
    layout: (u32, u64, [u64; 3], [u64; 2]),
) {
    let (mem_type, pixel_size, [width, height, depth], pitches) = layout;
    let shape = width.checked_mul(pixel_size).map(|row| match mem_type {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => [row, 1, height],
        _ => [row, height, depth],
    });
    if let Some(region) = shape.and_then(|it| Region::new(host_ptr, Rect::new([0; 3], it, pitches)))
    {
        let checked = host_overflow::check(check.host, "host_ptr", region, false);
        raise(check, checked.map_err(Into::into));
    }
}

fn query(check: &Check) -> Checked {
    let spec = check.id.spec();
    let position = spec.position(Meaning::QueryName).or_not_applicable()?;
    let (subject, &[name, room, destination, ..]) = check.words.split_at(position) else {
        return Ok(());
    };
    let is_sized = matches!(spec.params.get(position + 1), Some(("param_value_size", _)));
    let (name, destination) = (name as u32, Address(destination));
    let block = |at| check.host.heap_block(at);
    only_if(is_sized && !host_overflow::leaves_room(block, name, destination, room))?;
    let object = check.subject().or_not_applicable()?.handle;
    if check.id == CallId::clGetProgramInfo && name == CL_PROGRAM_BINARIES {
        return binaries(check, object, destination, room);
    }
    // Only the answer is written, however much room the program claims.
    match check.host.answer_size(check.id, subject, name) {
        Some(needed) if needed <= room => bytes(check, "param_value", destination, needed, true),
        _ => Ok(()),
    }
}

/// This query writes through the pointers that its destination holds.
fn binaries(check: &Check, program: Handle, pointers: Address, room: u64) -> Checked {
    only_if(!pointers.is_null())?;
    let sizes = check.ask(program).words(CL_PROGRAM_BINARY_SIZES);
    only_if(sizes.len() as u64 <= room / 8)?;
    let pointers = check.memory().words(pointers, sizes.len() as u64);
    for (index, (pointer, size)) in pointers.zip(sizes).enumerate() {
        let name = format_args!("param_value[{index}]");
        bytes(check, name, Address(pointer), size, true)?;
    }
    Ok(())
}

/// The parallel arrays of pointers and lengths that a program is made from.
fn pieces(check: &Check, name: &str, pointers: Address, lengths: Address, count: u32) -> Checked {
    for (index, pointer) in (0..).zip(check.memory().words(pointers, count.into())) {
        let name = format_args!("{name}[{index}]");
        let length = check.memory().element(lengths, index);
        match length.filter(|length| *length != 0 && !lengths.is_null()) {
            Some(length) => bytes(check, name, Address(pointer), length, false)?,
            None => text(check, name, Address(pointer))?,
        }
    }
    Ok(())
}

/// For calls that enqueue nothing.
pub fn arguments(check: &Check) -> Checked {
    let spec = check.id.spec();
    if spec.position(Meaning::CountOut).is_some() || check.id == CallId::clGetSupportedImageFormats
    {
        // A list to fill is the last parameter but one, and follows its length.
        let position = spec.params.len() - 2;
        let (name, list) = (spec.params[position].0, Address(check.words[position]));
        let entries = check.words[position - 1] as u32;
        return Ok(host_overflow::check_list(check.host, name, list, entries)?);
    }
    match spec.effect {
        Effect::Answers => return query(check),
        Effect::Creates(Kind::Mem) => {
            let argument = |name| check.named_argument(name).or_not_applicable();
            let flags = check.memory_flags();
            only_if(flags & TAKES_POINTER != 0 && !host_pointer::is_descriptor(flags))?;
            let (host_ptr, size) = (Address(argument("host_ptr")?), argument("size")?);
            return bytes(check, "host_ptr", host_ptr, size, false);
        }
        _ => {}
    }
    match check.call_in_line() {
        Call::clCreateProgramWithSource(it) => {
            pieces(check, "strings", it.strings, it.lengths, it.count)
        }
        Call::clCreateProgramWithBinary(it) => {
            pieces(check, "binaries", it.binaries, it.lengths, it.num_devices)
        }
        Call::clCreateProgramWithIL(it) => bytes(check, "il", it.il, it.length, false),
        _ => {
            let text_at = |it: usize| text(check, spec.params[it].0, Address(check.words[it]));
            spec.texts.clone().try_for_each(text_at)
        }
    }
}
