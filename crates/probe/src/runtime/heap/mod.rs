//! The program's heap blocks, and the drivers' code, whose own blocks are of no interest.
//!
//! The table is kept in every process that inherits the preload, from its first `malloc` on. So
//! that path uses no lock, no thread-local and no allocation, and none of the probe's other state.

mod sites;
mod sparse_array;
pub mod table;

use crate::os;
use clwhy_api::Address;
use clwhy_model::HeapBlock;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

static IS_VISIBLE: AtomicBool = AtomicBool::new(false);
/// The code and data of each driver that has made a context.
static DRIVERS: [[AtomicU64; 2]; 16] = [const { [const { AtomicU64::new(0) }; 2] }; 16];

/// The executable's code and static variables, which are never freed.
static EXECUTABLE: OnceLock<Range<u64>> = OnceLock::new();

fn is_static(address: Address, size: u64) -> bool {
    (EXECUTABLE.get()).is_some_and(|it| it.contains(&address.0) && size <= it.end - address.0)
}

/// Every object of an installable driver begins with the address of that driver's dispatch table.
pub fn note_driver(dispatch_table: u64) {
    if !is_drivers(dispatch_table)
        && let Some(driver) = os::extent_of(dispatch_table)
    {
        let claim = |[start, _]: &&[AtomicU64; 2]| {
            start
                .compare_exchange(0, driver.start, Relaxed, Relaxed)
                .is_ok()
        };
        if let Some([_, end]) = DRIVERS.iter().find(claim) {
            end.store(driver.end, Relaxed);
        }
    }
}

#[inline(always)]
pub fn is_first_drivers(address: u64) -> bool {
    let [start, end] = &DRIVERS[0];
    address < end.load(Relaxed) && address >= start.load(Relaxed)
}

fn is_drivers(address: u64) -> bool {
    let mut drivers = DRIVERS.iter();
    drivers.any(|[start, end]| (start.load(Relaxed)..end.load(Relaxed)).contains(&address))
}

/// Finds out whether the table hears of the program's blocks.
pub fn is_visible_after_trial() -> bool {
    if let Some(executable) = os::modules().into_iter().next() {
        _ = EXECUTABLE.set(executable.addresses);
    }
    let is_known = |start| {
        table::containing(start)
            .is_some_and(|it| it.start == start && os::is_ours(it.site() as usize))
    };
    IS_VISIBLE.store(os::try_the_allocator(is_known), Relaxed);
    is_visible()
}

pub fn is_visible() -> bool {
    IS_VISIBLE.load(Relaxed)
}

/// The block of the program's that `address` points into. The probe's own are left out: it frees
/// them while it holds the locks that a release takes.
fn find(address: Address) -> Option<table::Block> {
    if is_static(address, 1) {
        return None;
    }
    table::containing(address.0).filter(|block| is_visible() && !os::is_ours(block.site() as usize))
}

pub fn block(address: Address) -> Option<HeapBlock> {
    find(address).map(|block| HeapBlock {
        start: Address(block.start),
        size: block.size,
    })
}

pub fn watch(address: Address, size: u64) -> bool {
    let block = find(address).filter(|it| !os::may_lose_block(it.size));
    is_static(address, size)
        || block.is_some_and(|block| block.watch() && address.0 - block.start + size <= block.size)
}

/// The return address of the call that allocated it, or 0 if that is not known.
///
/// None if the entry may be stale. A library that is bound straight to the C library, as
/// `RTLD_DEEPBIND` does, frees blocks unseen, and their addresses then go to others.
pub fn allocation_site(HeapBlock { start, size }: HeapBlock) -> Option<u64> {
    let block = find(start)?;
    let is_sound = !table::is_inside_another(&block) && os::allocator_agrees(start.0, size);
    is_sound.then(|| block.site())
}

pub fn passes_a_driver(return_addresses: &[u64]) -> bool {
    return_addresses.iter().any(|address| is_drivers(*address))
}
