//! Keeps the heap table, and tells the model when memory that OpenCL needs is freed.

use crate::arch::{NativeFrame, ReturnSlot};
use crate::os::{self, HeapObserver};
use crate::runtime::heap::table::{self, Block};
use crate::runtime::{Process, heap, report_accepted};
use clwhy_model::{Release, release_host_memory};
use std::ops::Range;

pub struct HeapEvents;

impl HeapObserver for HeapEvents {
    type Block = Block;
    #[cfg(unix)]
    const TINY_LIMIT: u64 = table::TINY_LIMIT;

    /// A driver allocates small blocks at each call, and lends none of them to the program.
    #[inline(always)]
    fn ignores(size: u64, caller: ReturnSlot) -> bool {
        size < table::TINY_LIMIT && heap::is_first_drivers(caller.frame().return_address)
    }

    #[inline(always)]
    fn allocated(start: u64, size: u64, caller: ReturnSlot) -> u64 {
        #[inline(never)]
        extern "C" fn insert_with_care(start: u64, size: u64, return_address: u64) -> u64 {
            table::insert(Block::new(start, size, return_address));
            start
        }
        let return_address = caller.frame().return_address;
        match table::insert_at_once(start, size, return_address) {
            true => start,
            false => insert_with_care(start, size, return_address),
        }
    }

    #[cfg(unix)]
    #[inline(always)]
    fn forget_tiny(start: u64) -> bool {
        table::remove_tiny(start)
    }

    #[inline(always)]
    fn releasing(start: u64, by: Release, caller: ReturnSlot) -> Option<Block> {
        let block = table::remove(Some(start).filter(|start| *start != 0)?)?;
        if block.is_watched {
            tell_model(start..start + block.size, by, caller.frame());
        }
        Some(block)
    }

    #[inline(always)]
    fn restore(block: Block) {
        table::insert(block);
    }

    #[inline(always)]
    fn resized(start: u64, size: Option<u64>) {
        if let Some((mut block, size)) = table::remove(start).zip(size) {
            block.size = size;
            table::insert(block);
        }
    }

    fn unmapping(range: Range<u64>, caller: ReturnSlot) {
        if heap::is_visible() {
            tell_model(range, Release::Munmap, caller.frame());
        }
    }
}

#[cold]
fn tell_model(range: Range<u64>, by: Release, caller: NativeFrame) {
    let Some(process) = Process::checking() else {
        return;
    };
    let stack = || {
        let native = Vec::from_iter(os::unwind(caller).iter().map(|it| it.return_address));
        (!heap::passes_a_driver(&native)).then(|| process.intern_stack(native))
    };
    let tell = || {
        report_accepted(
            process,
            release_host_memory(&process.model, range.clone(), by, stack),
        )
    };
    os::with_room(|| process.guard(tell));
}
