use crate::StackId;
use crate::host::{AddressSpace, HeapBlock, ProgramMemory, Variable};
use crate::rules::prelude::*;
use crate::state::region::Region;
use clwhy_api::queries::CL_PROGRAM_BINARIES;
use std::fmt::Display;

page! {
    /// A call reads or writes past the end of the heap block or the variable that its pointer leads into.
    ///
    /// The usual cause is `malloc(n)` where `n * sizeof(float)` was meant. Text without a length
    /// must have its closing zero inside its block. An array on the stack is caught only if the call
    /// runs past its function's frame. A global or static one needs its symbol, which `strip` removes.
    "host-overflow", [], ["clEnqueueRead*", "clEnqueueWrite*", "clEnqueueSVM*", "clCreate*", "clEnqueueFillBuffer", "clGet*", "clBuildProgram", "clCompileProgram", "clLinkProgram"],
    setup: "cl_mem buffer = clCreateBuffer(context, 0, 100 * sizeof(float), NULL, NULL);",
    wrong: "float *values = calloc(100, 1);\nclEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 100 * sizeof(float), values, 0, NULL, NULL);",
    right: "float *values = calloc(100, sizeof(float));\nclEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 100 * sizeof(float), values, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostOverflow {
    /// Of the pointer's parameter.
    name: String,
    home: Home,
    reach: Reach,
}

/// What the pointer leads into.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Home {
    /// With where it was allocated.
    Heap(StackId, Position),
    /// `room` runs up to the return address or the frame's end, so the variable may well be smaller.
    Stack { room: u64 },
    /// With the variable's name.
    Static(String, Position),
}

/// The size of a block or a variable, and how far into it the pointer leads.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Position {
    size: u64,
    offset: u64,
}

/// How far the call goes from the pointer on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Reach {
    Bytes {
        needed: u64,
        writes: bool,
        /// An origin or a pitch adds to the bytes that are moved.
        strided: bool,
    },
    /// Up to a zero byte, which the block does not have.
    Text { takes_length: bool },
    /// The driver writes as many as it has, up to this.
    List { entries: u32 },
}

/// The size of a handle, and of an image format.
const ENTRY: u64 = 8;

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

/// Of the bytes that a call reads or writes through the parameter with this name.
pub fn check(
    space: &dyn AddressSpace,
    name: impl Display,
    region: Region,
    writes: bool,
) -> Result<(), HostOverflow> {
    let needed = region.range().end - region.pointer().0;
    let reach = Reach::Bytes {
        needed,
        writes,
        strided: region.size() != needed,
    };
    fault(name, Home::outgrown_by(region, space), reach)
}

/// Of a list with room for so many entries, which the driver is to fill.
pub fn check_list(
    space: &dyn AddressSpace,
    name: &str,
    list: Address,
    entries: u32,
) -> Result<(), HostOverflow> {
    let region = Region::bytes(list, u64::from(entries) * ENTRY);
    let home = region.and_then(|it| Home::outgrown_by(it, space));
    fault(name, home, Reach::List { entries })
}

/// Of text that comes without a length.
pub fn check_text(
    space: &dyn AddressSpace,
    memory: &dyn ProgramMemory,
    name: impl Display,
    text: Address,
    takes_length: bool,
) -> Result<(), HostOverflow> {
    let is_unterminated = |block: &HeapBlock| {
        let room = room_at(*block, text);
        memory.c_string_within(text, room).len() as u64 == room
    };
    let block = space.heap_block(text).filter(is_unterminated);
    let home = block.and_then(|it| Home::on_heap(it, text, space));
    fault(name, home, Reach::Text { takes_length })
}

fn fault(name: impl Display, home: Option<Home>, reach: Reach) -> Result<(), HostOverflow> {
    fault_if_some(home, |home| {
        let name = name.to_string();
        HostOverflow { name, home, reach }
    })
}

impl Home {
    fn on_heap(block: HeapBlock, pointer: Address, space: &dyn AddressSpace) -> Option<Self> {
        let (size, offset) = (block.size, pointer.0 - block.start.0);
        Some(Self::Heap(
            space.allocation(block)?,
            Position { size, offset },
        ))
    }

    /// What the region begins in and does not fit into.
    fn outgrown_by(region: Region, space: &dyn AddressSpace) -> Option<Self> {
        let (pointer, start, end) = (region.pointer(), region.start(), region.range().end);
        if let Some(frame) = space.frame_holding(start) {
            let limit = frame.limit_above(start).0;
            let room = limit - pointer.0;
            return (end > limit).then_some(Self::Stack { room });
        }
        if let Some(block) = space.heap_block(pointer) {
            let holds_the_end = |block: HeapBlock| end - block.start.0 <= block.size;
            // A rectangle's pointer may lie before its array, by as much as the origin adds.
            let fits = holds_the_end(block) || space.heap_block(start).is_some_and(holds_the_end);
            return (!fits).then(|| Self::on_heap(block, pointer, space))?;
        }
        let Variable { name, addresses } = space.variable(pointer)?;
        // A rectangle that begins past the variable may be meant for whatever lies there.
        let is_outgrown = end > addresses.end && addresses.contains(&start.0);
        let (size, offset) = (addresses.end - addresses.start, pointer.0 - addresses.start);
        let name = name.filter(|_| is_outgrown)?;
        Some(Self::Static(name.to_string(), Position { size, offset }))
    }

    fn place(&self) -> String {
        let (what, Position { size, offset }) = match *self {
            Self::Static(ref name, at) => (format!("the variable `{name}`"), at),
            Self::Heap(_, at) => ("a heap block".into(), at),
            Self::Stack { room } => {
                return format!("a variable on the stack that holds at most {}", bytes(room));
            }
        };
        match offset {
            0 => format!("{what} of {}", bytes(size)),
            _ => format!("offset {offset} of {what} of {}", bytes(size)),
        }
    }

    fn excess(&self, needed: u64) -> String {
        match *self {
            Self::Heap(_, at) | Self::Static(_, at) => {
                counted(needed - (at.size - at.offset), "byte")
            }
            Self::Stack { room } => format!("at least {}", counted(needed - room, "byte")),
        }
    }
}

impl HostOverflow {
    fn advice(&self, needed: u64, strided: bool) -> String {
        let Home::Heap(_, Position { size, offset }) = self.home else {
            return "enlarge the array or pass a smaller size; if the variable is a pointer, pass it without `&`, and of a std::vector pass `.data()`".into();
        };
        let factor = needed.checked_div(size);
        match factor.filter(|_| needed.is_multiple_of(size)) {
            _ if strided => format!(
                "allocate {} bytes, or check the origin and the pitches of the host side",
                u128::from(needed) + u128::from(offset)
            ),
            Some(factor @ 2..=128) if offset == 0 => format!(
                "that is exactly {factor} times the block: likely it was sized in elements, or for a smaller type; allocate {needed} bytes, in one piece: an array of rows or a vector of vectors is not"
            ),
            _ if offset > 0 && needed <= size => format!(
                "only {} follow {}: check its offset, which pointer arithmetic counts in elements",
                counted(size - offset, "byte"),
                self.name
            ),
            _ => "enlarge the allocation or pass a smaller size; both count bytes".into(),
        }
    }
}

impl Rule for HostOverflow {
    fn describe(&self) -> Diagnosis {
        let (name, place) = (&self.name, self.home.place());
        let diagnosis = match self.reach {
            Reach::Bytes {
                needed,
                writes,
                strided,
            } => {
                let (verb, way) = match writes {
                    true => ("writes", "into"),
                    false => ("takes", "from"),
                };
                let span = if strided { "a span of " } else { "" };
                Diagnosis::new(format!("{verb} {span}{} {way} {place}", bytes(needed)))
                    .label(format!("overflows {name} by {}", self.home.excess(needed)))
                    .help(self.advice(needed, strided))
            }
            Reach::Text { takes_length } => {
                let other_way = match takes_length {
                    true => ", or pass its length in lengths",
                    false => "",
                };
                let message = format!("is given text that is not terminated within {place}");
                let label = format!("{name} is read on past the block, up to the next zero byte");
                let help = "allocate one byte more and put a terminating NUL after the text";
                Diagnosis::new(message)
                    .label(label)
                    .help(format!("{help}{other_way}"))
            }
            Reach::List { entries } => {
                let needed = u64::from(entries) * ENTRY;
                Diagnosis::new(format!("may write {} into {place}", bytes(needed)))
                    .label(format!("a full list overflows {name} by {}", self.home.excess(needed)))
                    .help(format!("the length, {entries}, counts entries of {ENTRY} bytes each: allocate {needed} bytes, or pass a smaller length"))
            }
        };
        let remark = |size| format!("allocated here, with {}", counted(size, "byte"));
        match self.home {
            Home::Heap(allocated, at) => diagnosis.aside(allocated, remark(at.size)),
            _ => diagnosis,
        }
    }

    fn class(&self) -> FaultClass {
        match self.reach {
            Reach::List { .. } => FaultClass::Likely,
            _ => FaultClass::Wrong,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::{Frame, Watchpoint};

    /// A heap block of 100 bytes at address 1000, and nothing else.
    struct OneBlock;

    impl AddressSpace for OneBlock {
        fn sees_heap(&self) -> bool {
            true
        }

        fn heap_block(&self, at: Address) -> Option<HeapBlock> {
            let (start, size) = (Address(1000), 100);
            (1000..1100)
                .contains(&at.0)
                .then_some(HeapBlock { start, size })
        }
        fn allocation(&self, _: HeapBlock) -> Option<StackId> {
            Some(StackId(0))
        }
        fn variable(&self, _: Address) -> Option<Variable> {
            None
        }
        fn frame_holding(&self, _: Address) -> Option<Frame> {
            None
        }
        fn watch(&self, _: Address, _: u64) -> bool {
            false
        }
        fn watchpoint(&self, _: Address, _: u64, _: bool) -> Option<Box<dyn Watchpoint>> {
            None
        }
    }

    #[test]
    fn a_transfer_may_reach_the_end_of_its_block_and_no_further() {
        let region = |size| Region::bytes(Address(1040), size).unwrap();
        let write = |size| check(&OneBlock, "ptr", region(size), true);
        assert!(write(60).is_ok());
        let message = write(61).unwrap_err().describe().message;
        assert!(message.contains("offset 40 of a heap block of 100 bytes"));
    }
}
