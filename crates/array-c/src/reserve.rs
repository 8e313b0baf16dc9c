//! The library's allocator. Rust aborts when an allocation fails, so when `malloc` does, a call gets
//! its small blocks from a reserve. Large ones are always asked for in a way that may fail.

use clwhy_array::{Memory, Shortage};
use linked_list_allocator::Heap;
use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::ptr::{NonNull, null_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Untouched, it takes address space but no memory.
const SIZE: usize = 8 << 20;
const LARGEST_BLOCK: usize = 256 << 10;

static mut SPACE: [u8; SIZE] = [0; SIZE];
static RESERVE: Mutex<Heap> = Mutex::new(Heap::empty());

struct WithReserve;

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve;

/// Refuses a new call while there might not be enough to finish it.
pub fn admit() -> Result<(), Shortage> {
    let is_low = reserve().used() > SIZE / 2;
    // The reserve never gives a block of this size, so it is `malloc` that answers.
    let mut block = Vec::<u8>::new();
    let mut ask = || black_box(&mut block).try_reserve_exact(2 * LARGEST_BLOCK);
    if is_low && ask().is_err() {
        return Err(Shortage::new(Memory::Host, 2 * LARGEST_BLOCK as u64, 0));
    }
    Ok(())
}

fn reserve() -> MutexGuard<'static, Heap> {
    RESERVE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn space() -> *mut u8 {
    (&raw mut SPACE).cast()
}

#[cold]
fn take(layout: Layout) -> *mut u8 {
    let mut reserve = reserve();
    if reserve.size() == 0 {
        // SAFETY: nothing else uses the space, and this happens once.
        unsafe { reserve.init(space(), SIZE) };
    }
    let block = reserve.allocate_first_fit(layout);
    block.map_or(null_mut(), NonNull::as_ptr)
}

// SAFETY: a block is the system's or the reserve's, and its address tells which.
unsafe impl GlobalAlloc for WithReserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        let block = unsafe { System.alloc(layout) };
        if block.is_null() && layout.size() <= LARGEST_BLOCK {
            return take(layout);
        }
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let is_reserved = block.addr().wrapping_sub(space().addr()) < SIZE;
        // SAFETY: the block goes back to where it came from.
        unsafe {
            match NonNull::new(block) {
                Some(block) if is_reserved => reserve().deallocate(block, layout),
                _ => System.dealloc(block, layout),
            }
        }
    }
}
