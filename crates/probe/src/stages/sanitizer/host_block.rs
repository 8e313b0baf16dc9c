//! Host memory that the sanitizer lends to the driver.

use crate::runtime::driver::{ContextDriver, Owned};
use clwhy_api::constants::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};
use std::alloc::{GlobalAlloc, Layout, System};

/// Memory that may be too large to get. Unlike a `Vec`, that is then no more than a None.
pub struct HostBlock {
    pub start: u64,
    layout: Layout,
}

impl HostBlock {
    pub fn zeroed(size: u64) -> Option<Self> {
        Self::new(size, align_of::<u64>() as u64, System::alloc_zeroed)
    }

    pub fn aligned(size: u64, alignment: u64) -> Option<Self> {
        Self::new(size, alignment, System::alloc)
    }

    fn new(
        size: u64,
        alignment: u64,
        allocate: unsafe fn(&System, Layout) -> *mut u8,
    ) -> Option<Self> {
        let layout = Layout::from_size_align(size.max(1) as usize, alignment as usize).ok()?;
        // SAFETY: the layout is not empty.
        let start = unsafe { allocate(&System, layout) } as u64;
        (start != 0).then(|| Self { start, layout })
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        // SAFETY: the system gave it with this layout, and nothing else frees it.
        unsafe { System.dealloc(self.start as *mut u8, self.layout) };
    }
}

/// A buffer that is ready without a command, and so for any queue.
pub fn zeros(driver: &ContextDriver, size: u64) -> Option<Owned> {
    let zeros = HostBlock::zeroed(size)?;
    driver.buffer(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, zeros.start)
}
