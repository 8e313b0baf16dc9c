use std::ffi::c_void;
use windows_sys::Win32::System::Memory::*;

/// Zeroed memory. It takes no lock.
pub fn map_zeros(size: usize) -> Option<*mut c_void> {
    // SAFETY: a new mapping, at an address of the system's choice, disturbs no other memory.
    let start = unsafe {
        VirtualAlloc(
            std::ptr::null(),
            size,
            MEM_RESERVE | MEM_COMMIT,
            PAGE_READWRITE,
        )
    };
    (!start.is_null()).then_some(start)
}

/// # Safety
/// The mapping must be one of [`map_zeros`] that nothing uses.
pub unsafe fn unmap(start: *mut c_void, _size: usize) {
    // SAFETY: the caller vouches for it.
    unsafe { VirtualFree(start, 0, MEM_RELEASE) };
}

/// Its lowest page is a guard.
pub fn map_stack(size: usize) -> Option<*mut c_void> {
    let start = map_zeros(size)?;
    // SAFETY: the page is part of the new mapping.
    unsafe { VirtualProtect(start, 1, PAGE_NOACCESS, &mut 0) };
    Some(start)
}

/// The start and the size of the calling thread's stack.
pub fn own_stack() -> (u64, u64) {
    let (mut start, mut end) = (0, 0);
    // SAFETY: both answers have their places.
    unsafe {
        windows_sys::Win32::System::Threading::GetCurrentThreadStackLimits(
            &raw mut start,
            &raw mut end,
        )
    };
    (start as u64, (end - start) as u64)
}
