//! The numbers that the host and the rewritten source agree on.

use super::Region;

/// A parameter's first word holds a size below this bit and flags from it on.
pub const FLAGS_SHIFT: u32 = 56;
pub const READ_ONLY: u64 = 1;
/// Nothing is known of the argument.
pub const UNKNOWN: u64 = 2;
/// An image's flags name the functions that suit it.
pub const FLOATS: u64 = 4;
pub const INTS: u64 = 8;
pub const UINTS: u64 = 16;
/// A sampler's flags.
pub const UNADDRESSED: u64 = 4;
pub const NORMALIZED: u64 = 8;

/// The report is 32-bit words: a header, whose first word counts the entries, then the entries,
/// then a tally for each site and class of fault.
pub const HEADER_WORDS: usize = 4;
/// It is set if an instrumented kernel that runs on copies has left out a write to memory that has
/// none.
pub const STRAYED_WORD: usize = 1;
/// Tally and kind, region, work-item (2), offset (2), size (2), bytes (2), element, spare.
pub const ENTRY_WORDS: usize = 12;
/// A work-item adds an entry if it is the lowest of its tally so far. Past this many entries, only
/// the first of each tally does.
pub const SHARED_ENTRIES: usize = 512;
pub const ENTRIES: usize = 768;
pub const TALLIES_START: usize = HEADER_WORDS + ENTRIES * ENTRY_WORDS;
/// Work-items, the complement of the lowest one, the highest one, the furthest byte.
pub const TALLY_WORDS: usize = 4;
/// The kinds before [`SUBSCRIPT`] are one class. Each later one is its own, so that it hides none.
pub const CLASSES: usize = 5;

pub const KIND_BITS: u32 = 4;
pub const OUT_OF_BOUNDS: u32 = 0;
pub const WRITES_READ_ONLY: u32 = 1;
pub const MISALIGNED: u32 = 2;
pub const OUTSIDE_IMAGE: u32 = 3;
pub const IMAGE_TYPE: u32 = 4;
pub const BARRIER: u32 = 5;
pub const SUBSCRIPT: u32 = 6;
pub const UNWRITTEN: u32 = 7;
pub const RACE: u32 = 8;
pub const RACE_OF_GROUPS: u32 = 9;

/// Shadow memory begins with 32-bit words that tell which groups have polled, by their number
/// modulo this. Its cells, of two or three 64-bit words, follow.
pub const POLL_WORDS: u64 = 4096;
pub const FIRST_CELL: u64 = POLL_WORDS / 4;

pub const UNKNOWN_REGION: u32 = 0;
pub const NULL_REGION: u32 = 1;

impl Region {
    pub fn number(self) -> u32 {
        match self {
            Self::Unknown => UNKNOWN_REGION,
            Self::Null => NULL_REGION,
            Self::Argument(index) => 2 + 2 * index,
            Self::Variable(index) => 3 + 2 * index,
        }
    }

    pub(super) fn numbered(number: u32) -> Self {
        match number {
            UNKNOWN_REGION => Self::Unknown,
            NULL_REGION => Self::Null,
            _ if number.is_multiple_of(2) => Self::Argument(number / 2 - 1),
            _ => Self::Variable(number / 2 - 1),
        }
    }
}
