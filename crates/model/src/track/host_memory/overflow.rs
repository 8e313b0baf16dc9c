//! Holds each pointer that comes with a size against the heap block, stack frame or variable that it points into.

use crate::Check;
use crate::geometry::Rect;
use crate::host::{HeapBlock, Variable};
use crate::rules::host_memory::host_overflow::{Home, HostOverflow, Reach};
use crate::rules::memory::host_pointer::TAKES_POINTER;
use crate::state::objects::{AccessKind, MemoryAccess};
use crate::state::region::Region;
use clwhy_api::constants::CL_MEM_OBJECT_IMAGE1D_ARRAY;
use clwhy_api::param::Meaning;
use clwhy_api::queries::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES};
use clwhy_api::{Address, Call, CallId, Effect, Handle, Kind};

/// Answers of this size go into variables, and no heap block is too short to take one unharmed.
pub const SCALAR: u64 = 8;

fn room_at(block: HeapBlock, pointer: Address) -> u64 {
    block.size - (pointer.0 - block.start.0)
}

/// Whether a query's destination is as large as the program says, for all that is known.
#[inline(always)]
pub fn leaves_room(
    heap_block: impl FnOnce(Address) -> Option<HeapBlock>,
    query: u32,
    destination: Address,
    room: u64,
) -> bool {
    let has_room = |block| room <= room_at(block, destination);
    query != CL_PROGRAM_BINARIES && (room <= SCALAR || heap_block(destination).is_none_or(has_room))
}

fn on_heap(check: &Check, block: HeapBlock, pointer: Address) -> Option<Home> {
    Some(Home::Heap {
        allocated: check.host.allocation(block)?,
        size: block.size,
        offset: pointer.0 - block.start.0,
    })
}

fn raise(check: &Check, name: String, home: Home, reach: Reach) -> Option<()> {
    // A call that is wrong in another way may never get to the memory.
    (!check.found_fault()).then(|| check.raise(HostOverflow { name, home, reach }))
}

/// What the region begins in and does not fit into.
fn outgrown(check: &Check, region: Region) -> Option<Home> {
    let (host, pointer, end) = (check.host, region.pointer(), region.range().end);
    if let Some(frame) = host.frame_holding(region.start()) {
        let room = frame.end.0 - pointer.0;
        return (end > frame.end.0).then_some(Home::Stack { room });
    }
    let holds_the_end = |block: HeapBlock| end - block.start.0 <= block.size;
    let Some(block) = host.heap_block(pointer) else {
        return outgrown_variable(check, region);
    };
    (!holds_the_end(block)).then_some(())?;
    // A rectangle's pointer may lie before its array, by as much as the origin adds.
    let begins_elsewhere = host.heap_block(region.start()).is_some_and(holds_the_end);
    (!begins_elsewhere).then(|| on_heap(check, block, pointer))?
}

fn outgrown_variable(check: &Check, region: Region) -> Option<Home> {
    let (pointer, start, end) = (region.pointer(), region.start(), region.range().end);
    let Variable { name, addresses } = check.host.variable(pointer)?;
    // A rectangle that begins past the variable may be meant for whatever lies there.
    (end > addresses.end && addresses.contains(&start.0)).then_some(Home::Static {
        name: name?,
        size: addresses.end - addresses.start,
        offset: pointer.0 - addresses.start,
    })
}

fn require(
    check: &Check,
    name: impl FnOnce() -> String,
    region: Region,
    writes: bool,
) -> Option<()> {
    let home = outgrown(check, region)?;
    let needed = region.range().end - region.pointer().0;
    let reach = Reach::Bytes {
        needed,
        writes,
        strided: region.size() != needed,
    };
    raise(check, name(), home, reach)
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
    (check.memory().c_string_within(text, room).len() as u64 == room).then_some(())?;
    let takes_length = check.id == CallId::clCreateProgramWithSource;
    let home = on_heap(check, block, text)?;
    raise(check, name(), home, Reach::Text { takes_length })
}

pub fn transfer(check: &Check, accesses: &[MemoryAccess]) {
    for access in accesses {
        let writes = access.kind == AccessKind::Write;
        let name = || match check.id.core() {
            CallId::clEnqueueSVMMemcpy if writes => "dst_ptr".into(),
            CallId::clEnqueueSVMMemcpy => "src_ptr".into(),
            CallId::clEnqueueSVMMemFill | CallId::clEnqueueSVMMap => "svm_ptr".into(),
            _ => "ptr".into(),
        };
        access
            .host_region()
            .and_then(|region| require(check, name, region, writes));
    }
    let (pattern, size) = match check.call() {
        Call::clEnqueueFillBuffer(it) => (it.pattern, it.pattern_size),
        Call::clEnqueueSVMMemFill(it) => (it.pattern, it.pattern_size),
        _ => return,
    };
    require_input(check, || "pattern".into(), pattern, size);
}

/// `layout` is the new image's type, the size of a pixel, its extent and its pitches.
pub fn check_image_creation(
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
    (is_sized
        && !leaves_room(
            |at| check.host.heap_block(at),
            name as u32,
            destination,
            room,
        ))
    .then_some(())?;
    let object = check.subject()?.handle;
    if check.id == CallId::clGetProgramInfo && name as u32 == CL_PROGRAM_BINARIES {
        return binaries(check, object, destination, room);
    }
    let needed = check.host.answer_size(check.id, subject, name as u32)?;
    let region = Region::bytes(destination, needed).filter(|_| needed <= room)?;
    require(check, || "param_value".into(), region, true)
}

/// This query writes through the pointers that its destination holds.
fn binaries(check: &Check, program: Handle, pointers: Address, room: u64) -> Option<()> {
    (!pointers.is_null()).then_some(())?;
    let sizes = check.ask(program).words(CL_PROGRAM_BINARY_SIZES);
    (sizes.len() as u64 <= room / 8).then_some(())?;
    let pointers = check.memory().words(pointers, sizes.len() as u64);
    for (index, (pointer, size)) in pointers.zip(sizes).enumerate() {
        let name = || format!("param_value[{index}]");
        Region::bytes(Address(pointer), size).and_then(|it| require(check, name, it, true));
    }
    Some(())
}

/// A list to fill is the last parameter but one, and follows its length.
fn list(check: &Check) -> Option<()> {
    let params = check.id.spec().params;
    let position = params.len() - 2;
    let (list, entries) = (check.words[position], check.words[position - 1] as u32);
    let region = Region::bytes(Address(list), u64::from(entries) * Reach::ENTRY)?;
    let home = outgrown(check, region)?;
    raise(
        check,
        params[position].0.into(),
        home,
        Reach::List { entries },
    )
}

/// The parallel arrays of pointers and lengths that a program is made from.
fn pieces(check: &Check, name: &str, pointers: Address, lengths: Address, count: u32) {
    for (index, pointer) in (0..).zip(check.memory().words(pointers, count.into())) {
        let name = || format!("{name}[{index}]");
        let length = check.memory().element(lengths, index);
        match length.filter(|length| *length != 0 && !lengths.is_null()) {
            Some(length) => require_input(check, name, Address(pointer), length),
            None => require_terminator(check, name, Address(pointer)),
        };
    }
}

/// For calls that enqueue nothing.
pub fn arguments(check: &Check) -> Option<()> {
    let spec = check.id.spec();
    if spec.position(Meaning::CountOut).is_some() || check.id == CallId::clGetSupportedImageFormats
    {
        return list(check);
    }
    match spec.effect {
        Effect::Answers => return query(check),
        Effect::Creates(Kind::Mem) => {
            (check.named_argument("flags")? & TAKES_POINTER != 0).then_some(())?;
            let host_ptr = Address(check.named_argument("host_ptr")?);
            let size = check.named_argument("size")?;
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
