//! Memory that does not come from `malloc`.

use std::ffi::c_void;

/// Zeroed memory that is not the allocator's. It takes no lock and leaves `errno` alone.
pub fn map_zeros(size: usize) -> Option<*mut c_void> {
    use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous};
    let (access, flags) = (
        ProtFlags::READ | ProtFlags::WRITE,
        MapFlags::PRIVATE | MapFlags::NORESERVE,
    );
    // SAFETY: a new mapping, at an address of the system's choice, disturbs no other memory.
    unsafe { mmap_anonymous(std::ptr::null_mut(), size, access, flags) }.ok()
}

/// # Safety
/// The mapping must be one of [`map_zeros`] that nothing uses.
pub unsafe fn unmap(start: *mut c_void, size: usize) {
    // SAFETY: the caller vouches for it.
    let _ = unsafe { rustix::mm::munmap(start, size) };
}
