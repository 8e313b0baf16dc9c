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
/// It is set once a work-item has left a loop that would likely never have ended.
pub const STUCK_WORD: usize = 2;
/// It is set if the launch has left a trail.
pub const TRAIL_WORD: usize = 3;
/// Tally and kind, region, work-item (2), offset (2), size (2), bytes (2), element, and spares. That
/// of a wrong number has tally and kind, tag, work-item (2), three operands (6), their types and the
/// lane, its cause, the site that it reached, and the place there (2).
pub const ENTRY_WORDS: usize = 16;
/// A work-item adds an entry if it is the lowest of its tally so far. Past this many entries, only
/// the first of each tally does.
pub const SHARED_ENTRIES: usize = 320;
pub const ENTRIES: usize = 576;
pub const TALLIES_START: usize = HEADER_WORDS + ENTRIES * ENTRY_WORDS;
/// Work-items, the complement of the lowest one, the highest one, the furthest byte.
pub const TALLY_WORDS: usize = 4;
/// The kinds before [`SUBSCRIPT`] are one class. Each later one is its own, so that it hides none.
/// Those from [`OPERANDS`] on have other sites, and so count their classes anew.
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
pub const OPERANDS: u32 = 10;
/// Each of these two is about an infinity, and the kind after it about a NaN.
pub const ARRIVED: u32 = 11;
/// It is in local memory or has been made against a promise, and may yet arrive somewhere.
pub const UNDERWAY: u32 = 13;

/// A tag tells where a NaN or an infinity is from. It has one of these sources, flags, and a site.
pub const MEANT: u32 = 0;
pub const MADE: u32 = 1;
pub const FROM_INPUT: u32 = 2;
pub const FROM_LOCAL: u32 = 3;
pub const SOURCE_MASK: u32 = 3;
/// It has been an operand, and not only copied.
pub const COMPUTED: u32 = 4;
pub const IS_NAN: u32 = 8;
pub const TAG_SITE_SHIFT: u32 = 4;
/// An entry's cause is an input's region with this flag, or else the site, plus 1, at which an
/// infinity became a NaN.
pub const CAUSE_IS_INPUT: u32 = 1 << 31;

/// A place has an offset in bytes, and above that an element's size, a [`super::Space`] and a region.
pub const PLACE_ELEMENT_SHIFT: u32 = 36;
pub const PLACE_SPACE_SHIFT: u32 = 48;
pub const PLACE_REGION_SHIFT: u32 = 50;
/// The most operands that wait while the cause of a NaN is worked out.
pub const MOST_OPERANDS: usize = 12;

/// A trail follows the tallies. Each step of the source has a count (2), and slots for its first so
/// many times and for its last. A slot has the time (2), a place (2) and the value.
pub const TRAIL_TIMES: usize = 12;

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
