//! Memory that does not come from `malloc`.

use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect};
use std::ffi::c_void;

/// No system has smaller pages, so memory within such a span is all readable or all not.
pub const SMALLEST_PAGE: u64 = 4096;

/// Safe to call from within `malloc`.
pub fn page_size() -> u64 {
    // SAFETY: it only reads what the kernel has told the process.
    unsafe { libc::getauxval(libc::AT_PAGESZ) }
}

/// Zeroed memory that is not the allocator's. It takes no lock and leaves `errno` alone.
pub fn map_zeros(size: usize) -> Option<*mut c_void> {
    let access = ProtFlags::READ | ProtFlags::WRITE;
    let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
    // SAFETY: a new mapping, at an address of the system's choice, disturbs no other memory.
    unsafe { mmap_anonymous(std::ptr::null_mut(), size, access, flags) }.ok()
}

/// # Safety
/// The mapping must be one of [`map_zeros`] that nothing uses.
pub unsafe fn unmap(start: *mut c_void, size: usize) {
    // SAFETY: the caller vouches for it.
    let _ = unsafe { rustix::mm::munmap(start, size) };
}

/// Its lowest page is a guard.
pub fn map_stack(size: usize) -> Option<*mut c_void> {
    let start = map_zeros(size)?;
    // SAFETY: the page is part of the new mapping.
    let _ = unsafe { mprotect(start, page_size() as usize, MprotectFlags::empty()) };
    Some(start)
}
