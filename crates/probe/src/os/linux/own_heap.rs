//! Where the probe's own blocks come from.

use std::alloc::{GlobalAlloc, Layout, System};

const MALLOC_ALIGNMENT: usize = 16;

// The C library's own, which spare the probe's blocks a pass through its table of the heap.
unsafe extern "C" {
    fn __libc_malloc(size: usize) -> *mut u8;
    fn __libc_free(block: *mut u8);
}

pub struct OwnHeap;

// SAFETY: each block goes back to the allocator that its alignment has chosen.
unsafe impl GlobalAlloc for OwnHeap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe {
            match layout.align() {
                ..=MALLOC_ALIGNMENT => __libc_malloc(layout.size().max(layout.align())),
                _ => System.alloc(layout),
            }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe {
            match layout.align() {
                ..=MALLOC_ALIGNMENT => __libc_free(block),
                _ => System.dealloc(block, layout),
            }
        }
    }
}
