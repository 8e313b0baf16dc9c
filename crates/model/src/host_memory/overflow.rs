//! Holds each pointer that comes with a size against the heap block that it points into.

use super::fingerprint::Region;
use super::named_argument;
use crate::geometry::Rect;
use crate::record::touches::{Access, Touch};
use crate::rules::host_memory::host_overflow::{HostOverflow, Reach};
use crate::rules::memory::host_pointer::TAKES_POINTER;
use crate::{Check, HeapBlock};
use clwhy_api::constants::CL_MEM_OBJECT_IMAGE1D_ARRAY;
use clwhy_api::param::Meaning;
use clwhy_api::{Address, Call, CallId, Effect, Kind};

/// Answers of this size go into variables, and no heap block is too short to take one unharmed.
const SCALAR: u64 = 8;

fn room_at(block: HeapBlock, pointer: Address) -> u64 {
    block.size - (pointer.0 - block.start.0)
}

/// Whether a query's destination is as large as the program says, for all that is known.
#[inline(always)]
pub fn leaves_room(
    heap_block: impl FnOnce(Address) -> Option<HeapBlock>,
    destination: Address,
    room: u64,
) -> bool {
    let has_room = |block| room <= room_at(block, destination);
    room <= SCALAR || heap_block(destination).is_none_or(has_room)
}

fn raise(
    check: &Check,
    name: String,
    block: HeapBlock,
    pointer: Address,
    reach: Reach,
) -> Option<()> {
    // A call that is wrong in another way may never get to the memory.
    (!check.found_fault()).then_some(())?;
    check.raise(HostOverflow {
        name,
        allocated: check.host.allocation(block)?,
        size: block.size,
        offset: pointer.0 - block.start.0,
        reach,
    });
    Some(())
}

fn require(
    check: &Check,
    name: impl FnOnce() -> String,
    region: Region,
    writes: bool,
) -> Option<()> {
    let (pointer, range) = (region.pointer(), region.range());
    let holds_the_end = |block: HeapBlock| range.end - block.start.0 <= block.size;
    let block = check
        .host
        .heap_block(pointer)
        .filter(|it| !holds_the_end(*it))?;
    // A rectangle's pointer may lie before its array, by as much as the origin adds.
    if check
        .host
        .heap_block(region.start())
        .is_some_and(holds_the_end)
    {
        return None;
    }
    let reach = Reach::Bytes {
        needed: range.end - pointer.0,
        writes,
        strided: region.size() != range.end - pointer.0,
    };
    raise(check, name(), block, pointer, reach)
}

fn require_input(
    check: &Check,
    name: impl FnOnce() -> String,
    pointer: Address,
    size: u64,
) -> Option<()> {
    require(check, name, Region::bytes(pointer, size)?, false)
}

fn require_terminator(check: &Check, name: impl FnOnce() -> String, text: Address) -> Option<()> {
    let block = check.host.heap_block(text)?;
    let room = room_at(block, text);
    (check.host.c_string_within(text, room).len() as u64 == room).then_some(())?;
    let takes_length = check.id == CallId::clCreateProgramWithSource;
    raise(check, name(), block, text, Reach::Text { takes_length })
}

pub fn transfer(check: &Check, touches: &[Touch]) {
    for touch in touches {
        let writes = touch.access == Access::Write;
        let name = || match check.id.twin() {
            CallId::clEnqueueSVMMemcpy if writes => "dst_ptr".into(),
            CallId::clEnqueueSVMMemcpy => "src_ptr".into(),
            CallId::clEnqueueSVMMemFill | CallId::clEnqueueSVMMap => "svm_ptr".into(),
            _ => "ptr".into(),
        };
        Region::of(touch).and_then(|region| require(check, name, region, writes));
    }
}

/// `layout` is the new image's type, the size of a pixel, its extent and its pitches.
pub fn image(
    check: &Check,
    host_ptr: Address,
    layout: (u32, u64, [u64; 3], [u64; 2]),
) -> Option<()> {
    let (mem_type, pixel_size, [width, height, depth], pitches) = layout;
    let row = width.checked_mul(pixel_size)?;
    let region = match mem_type {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => [row, 1, height],
        _ => [row, height, depth],
    };
    let region = Region::new(host_ptr, Rect::new([0; 3], region, pitches))?;
    require(check, || "host_ptr".into(), region, false)
}

fn query(check: &Check) -> Option<()> {
    let position = check.id.spec().position(Meaning::QueryName)?;
    let (subject, &[name, room, destination, ..]) = check.words.split_at(position) else {
        return None;
    };
    let is_sized = check.id.spec().params.get(position + 1)?.0 == "param_value_size";
    let destination = Address(destination);
    // Only the answer is written, however much room the program claims.
    (is_sized && !leaves_room(|at| check.host.heap_block(at), destination, room)).then_some(())?;
    check.subject()?;
    let needed = check.host.answer_size(check.id, subject, name as u32)?;
    let region = Region::bytes(destination, needed).filter(|_| needed <= room)?;
    require(check, || "param_value".into(), region, true)
}

/// The parallel arrays of pointers and lengths that a program is made from.
fn pieces(check: &Check, name: &str, pointers: Address, lengths: Address, count: u32) {
    for (index, pointer) in (0..).zip(check.host.words(pointers, count.into())) {
        let name = || format!("{name}[{index}]");
        let length = check.host.element(lengths, index);
        match length.filter(|length| *length != 0 && !lengths.is_null()) {
            Some(length) => require_input(check, name, Address(pointer), length),
            None => require_terminator(check, name, Address(pointer)),
        };
    }
}

/// For calls that enqueue nothing.
pub fn arguments(check: &Check) -> Option<()> {
    let spec = check.id.spec();
    match spec.effect {
        Effect::Answers => return query(check),
        Effect::Creates(Kind::Mem) => {
            (named_argument(check, "flags")? & TAKES_POINTER != 0).then_some(())?;
            let host_ptr = Address(named_argument(check, "host_ptr")?);
            let size = named_argument(check, "size")?;
            return require_input(check, || "host_ptr".into(), host_ptr, size);
        }
        _ => {}
    }
    match check.call() {
        Call::clCreateProgramWithSource(it) => {
            pieces(check, "strings", it.strings, it.lengths, it.count)
        }
        Call::clCreateProgramWithBinary(it) => {
            pieces(check, "binaries", it.binaries, it.lengths, it.num_devices)
        }
        Call::clCreateProgramWithIL(it) => require_input(check, || "il".into(), it.il, it.length)?,
        _ => {
            for (&(name, meaning), &word) in spec.params.iter().zip(check.words) {
                if meaning == Meaning::Text {
                    require_terminator(check, || name.into(), Address(word));
                }
            }
        }
    }
    None
}
