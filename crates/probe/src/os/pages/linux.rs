use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect};
use std::ffi::c_void;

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

/// The start and the size of the calling thread's stack.
pub fn own_stack() -> (u64, u64) {
    let (mut start, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are filled in before they are read, and destroyed once.
    unsafe {
        let mut attributes = std::mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &raw mut attributes) == 0 {
            libc::pthread_attr_getstack(&raw const attributes, &raw mut start, &raw mut size);
            libc::pthread_attr_destroy(&raw mut attributes);
        }
    }
    (start as u64, size as u64)
}
