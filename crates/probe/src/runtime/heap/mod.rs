//! The program's heap blocks, and what follows when one that OpenCL needs is freed.
//!
//! The table is kept in every process that inherits the preload, from its first `malloc` on. So
//! that path uses no lock, no thread-local and no allocation, and none of the probe's other state.

mod shadow;
mod sites;
pub mod table;

use crate::os;
use crate::runtime::Process;
use clwhy_api::Address;
use clwhy_model::Release;
use clwhy_model::{HeapBlock, StackId};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The code and data of each driver that has made a context.
static DRIVERS: [[AtomicU64; 2]; 16] = [const { [const { AtomicU64::new(0) }; 2] }; 16];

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

/// The block of the program's that `address` points into. The probe's own are left out: it frees
/// them while it holds the locks that [`releasing`] takes.
fn find(address: Address) -> Option<table::Block> {
    table::containing(address.0)
        .filter(|block| os::sees_the_heap() && !os::is_ours(block.site() as usize))
}

pub fn block(address: Address) -> Option<HeapBlock> {
    find(address).map(|block| HeapBlock {
        start: Address(block.start),
        size: block.size,
    })
}

pub fn watch(address: Address, size: u64) -> bool {
    let block = find(address).filter(|it| !os::may_lose_block(it.size));
    block.is_some_and(|block| block.watch() && address.0 - block.start + size <= block.size)
}

/// None if the entry may be stale. A library that is bound straight to the C library, as
/// `RTLD_DEEPBIND` does, frees blocks unseen, and their addresses then go to others.
pub fn allocation(process: &Process, HeapBlock { start, size }: HeapBlock) -> Option<StackId> {
    let block = find(start)?;
    let is_sound = !table::is_inside_another(&block) && os::allocator_agrees(start.0, size);
    is_sound.then(|| match block.site() {
        0 => StackId::default(),
        site => process.stacks.intern(process, vec![site]),
    })
}

/// The program is about to give up memory that OpenCL may need. `return_slot` is where the return
/// address of its call lies.
#[cold]
pub fn releasing(range: Range<u64>, by: Release, return_slot: u64) {
    let Some(process) = Process::started().filter(|it| it.is_checking()) else {
        return;
    };
    let stack = || {
        let frames = os::unwind(return_slot).into_iter();
        let native: Vec<_> = frames.map(|(_, address)| address).collect();
        (!passes_a_driver(&native)).then(|| process.stacks.intern(process, native))
    };
    let tell = || {
        process.report_accepted(clwhy_model::release_host_memory(
            &process.model,
            range.clone(),
            by,
            stack,
        ))
    };
    os::with_room(|| {
        if let Err(panic) = os::keeping_errno(|| catch_unwind(AssertUnwindSafe(tell))) {
            process.give_up_after(panic);
        }
    });
}

pub fn passes_a_driver(return_addresses: &[u64]) -> bool {
    return_addresses.iter().any(|address| is_drivers(*address))
}
