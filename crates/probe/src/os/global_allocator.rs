//! The probe's allocator. Rust aborts when an allocation fails, and a program that is out of memory
//! is one that clwhy should explain and not end. So there is an emergency pool to fall back on.

use super::OwnHeap;
use std::alloc::{GlobalAlloc, Layout};
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Untouched, it takes address space but no memory.
const SIZE: usize = 8 << 20;

struct WithEmergencyPool(UnsafeCell<[u8; SIZE]>);

// SAFETY: `SPENT` hands each byte of the pool out once.
unsafe impl Sync for WithEmergencyPool {}

#[global_allocator]
static ALLOCATOR: WithEmergencyPool = WithEmergencyPool(UnsafeCell::new([0; SIZE]));
static SPENT: AtomicUsize = AtomicUsize::new(0);

/// Half of the pool is spent.
pub fn is_short_of_memory() -> bool {
    SPENT.load(Relaxed) > SIZE / 2
}

impl WithEmergencyPool {
    #[cold]
    fn take(&self, layout: Layout) -> *mut u8 {
        let room = layout.size() + layout.align();
        let claim = |spent: usize| spent.checked_add(room).filter(|end| *end <= SIZE);
        let Ok(offset) = SPENT.fetch_update(Relaxed, Relaxed, claim) else {
            return std::ptr::null_mut();
        };
        let start = self.0.get().cast::<u8>().wrapping_add(offset);
        start.wrapping_add(start.align_offset(layout.align()))
    }
}

// SAFETY: a block is the system's, or an aligned part of the pool that nobody else gets.
unsafe impl GlobalAlloc for WithEmergencyPool {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        let block = unsafe { OwnHeap.alloc(layout) };
        if block.is_null() {
            self.take(layout)
        } else {
            block
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if (block as usize).wrapping_sub(self.0.get() as usize) >= SIZE {
            // SAFETY: a block outside the pool is the system's.
            unsafe { OwnHeap.dealloc(block, layout) };
        }
    }
}
