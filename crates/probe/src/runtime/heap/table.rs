//! From any address to the heap block that it lies in.
//!
//! Blocks fall into tiers by size. A tier's granule is no larger than its smallest block, so at
//! most one block starts in each, and only that block's owner writes to the granule's cell. A block
//! is found from within by looking back as far as the tier's largest block could reach.

use super::sites;
use super::sparse_array::{AtomicWord, SparseArray};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// The C library's blocks are aligned to this many bits, and lie at least twice that far apart.
const ALIGNMENT: u32 = 4;

// From its lowest bits a cell holds these two flags, the site, the block's place in its granule,
// and its size.
const PRESENT: u64 = 1;
const WATCHED: u64 = 2;
const FLAG_BITS: u32 = 2;

/// Granules of `1 << GRANULE` bytes, for blocks of less than `1 << LIMIT`.
struct Tier<C, const GRANULE: u32, const LIMIT: u32> {
    cells: SparseArray<C>,
    /// No block so far has spanned more granules than this.
    reach: AtomicU64,
}

pub const TINY_LIMIT: u64 = 1 << 10;

static TINY: Tier<AtomicU32, 5, { TINY_LIMIT.ilog2() }> = Tier::new();
static SMALL: Tier<AtomicU64, 10, 16> = Tier::new();
static MEDIUM: Tier<AtomicU64, 16, 22> = Tier::new();
static LARGE: Tier<AtomicU64, 22, 28> = Tier::new();
static HUGE: Tier<AtomicU64, 28, 38> = Tier::new();

/// The first answer that a tier gives, from the smallest up.
macro_rules! any_tier {
    (|$tier:ident| $ask:expr) => {
        any_tier!(|$tier| $ask; TINY SMALL MEDIUM LARGE HUGE)
    };
    (|$tier:ident| $ask:expr; $($name:ident)*) => {
        None$(.or_else(|| { let $tier = &$name; $ask }))*
    };
}

#[derive(Clone, Copy)]
pub struct Block {
    pub start: u64,
    pub size: u64,
    site: u64,
    pub is_watched: bool,
}

impl<C: AtomicWord, const GRANULE: u32, const LIMIT: u32> Tier<C, GRANULE, LIMIT> {
    const PLACE_BITS: u32 = GRANULE - ALIGNMENT;
    /// The largest blocks leave no room for a site.
    const SITE_BITS: u32 =
        match FLAG_BITS + sites::BITS + Self::PLACE_BITS + LIMIT <= 8 * size_of::<C>() as u32 {
            true => sites::BITS,
            false => 0,
        };
    const PLACE_SHIFT: u32 = FLAG_BITS + Self::SITE_BITS;
    const SIZE_SHIFT: u32 = Self::PLACE_SHIFT + Self::PLACE_BITS;

    const fn new() -> Self {
        Self {
            cells: SparseArray::new(),
            reach: AtomicU64::new(0),
        }
    }

    #[inline(always)]
    fn decode(index: usize, value: u64) -> Block {
        let place = (value >> Self::PLACE_SHIFT) % (1 << Self::PLACE_BITS);
        Block {
            start: (index as u64) << GRANULE | place << ALIGNMENT,
            size: value >> Self::SIZE_SHIFT,
            site: (value >> FLAG_BITS) % (1 << Self::SITE_BITS),
            is_watched: value & WATCHED != 0,
        }
    }

    /// False if the block is too large for this tier.
    #[inline(always)]
    fn insert(&self, block: Block) -> bool {
        if block.size >> LIMIT != 0 {
            return false;
        }
        let reach = (block.size >> GRANULE) + 1;
        if reach > self.reach.load(Relaxed) {
            self.reach.fetch_max(reach, Relaxed);
        }
        if let Some(cell) = self.cells.make_cell((block.start >> GRANULE) as usize) {
            cell.set(Self::encode(block));
        }
        true
    }

    /// False if the block is larger than any so far, or its cell does not exist yet.
    #[inline(always)]
    fn insert_within_reach(&self, block: Block) -> bool {
        if block.size >> GRANULE < self.reach.load(Relaxed)
            && block.start != 0
            && block.start.is_multiple_of(1 << ALIGNMENT)
            && let Some(cell) = self.cells.cell((block.start >> GRANULE) as usize)
        {
            cell.set(Self::encode(block));
            return true;
        }
        false
    }

    #[inline(always)]
    fn encode(block: Block) -> u64 {
        block.size << Self::SIZE_SHIFT
            | (block.start % (1 << GRANULE)) >> ALIGNMENT << Self::PLACE_SHIFT
            | (block.site % (1 << Self::SITE_BITS)) << FLAG_BITS
            | if block.is_watched {
                WATCHED | PRESENT
            } else {
                PRESENT
            }
    }

    /// The block that starts here, with its cell and the cell's value.
    #[inline(always)]
    fn at(&self, start: u64) -> Option<(Block, &'static C, u64)> {
        let index = (start >> GRANULE) as usize;
        let cell = self.cells.cell(index)?;
        let value = cell.get();
        let block = Self::decode(index, value);
        (value != 0 && block.start == start).then_some((block, cell, value))
    }

    fn containing(&self, address: u64) -> Option<Block> {
        let reach = Some(self.reach.load(Relaxed) as usize).filter(|reach| *reach != 0)?;
        let index = (address >> GRANULE) as usize;
        let first = index.saturating_sub(reach);
        let nearest = |last| {
            self.cells
                .last_used(first, last)
                .map(|(index, value)| Self::decode(index, value))
        };
        let block = match nearest(index)? {
            later if later.start > address => nearest(index.checked_sub(1)?)?,
            block => block,
        };
        (address - block.start < block.size).then_some(block)
    }
}

impl Block {
    #[inline(always)]
    pub fn new(start: u64, size: u64, return_address: u64) -> Self {
        Self {
            start,
            size,
            site: sites::number(return_address),
            is_watched: false,
        }
    }

    /// The return address of the call that allocated it, or 0.
    pub fn site(&self) -> u64 {
        sites::return_address(self.site)
    }

    /// Marks its entry. False if another thread has just freed it.
    pub fn watch(&self) -> bool {
        let mark = any_tier!(|tier| tier
            .at(self.start)
            .map(|(_, cell, value)| cell.replace(value, value | WATCHED)));
        mark == Some(true)
    }
}

#[inline(always)]
pub fn insert(block: Block) {
    if block.start != 0 && block.start.is_multiple_of(1 << ALIGNMENT) {
        any_tier!(|tier| tier.insert(block).then_some(block));
    }
}

/// Like [`insert`], for the commonest case: a tiny block, from a known site, near earlier ones.
/// False for any other.
#[inline(always)]
pub fn insert_at_once(start: u64, size: u64, return_address: u64) -> bool {
    sites::known_number(return_address).is_some_and(|site| {
        TINY.insert_within_reach(Block {
            start,
            size,
            site,
            is_watched: false,
        })
    })
}

/// Like [`remove`], for a block below [`TINY_LIMIT`]. False if it is watched, and so left in place.
#[cfg(unix)]
#[inline(always)]
pub fn remove_tiny(start: u64) -> bool {
    match TINY.at(start) {
        Some((block, ..)) if block.is_watched => return false,
        Some((_, cell, _)) => cell.set(0),
        None => {}
    }
    true
}

/// To be called before the allocator can give the address to another thread.
#[inline(always)]
pub fn remove(start: u64) -> Option<Block> {
    any_tier!(|tier| tier.at(start).map(|(block, cell, _)| {
        cell.set(0);
        block
    }))
}

pub fn containing(address: u64) -> Option<Block> {
    any_tier!(|tier| tier.at(address).map(|(block, ..)| block))
        .or_else(|| any_tier!(|tier| tier.containing(address)))
}

/// Whether a second entry claims this block's first byte, so that one of the two is stale.
pub fn is_inside_another(block: &Block) -> bool {
    let covers = |other: &Block| {
        other.start + other.size > block.start
            && (other.start, other.size) != (block.start, block.size)
    };
    any_tier!(|tier| [block.start - 1, block.start]
        .into_iter()
        .filter_map(|at| tier.containing(at))
        .find(covers))
    .is_some()
}
