use crate::win32::owned;
use std::ffi::c_void;
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::{NonNull, null};
use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::System::Memory::*;

type Start = NonNull<c_void>;

/// Stands for shared memory on its way to another process.
pub struct Handle(pub(crate) OwnedHandle);

pub fn create(size: usize) -> io::Result<(Start, Handle)> {
    let (no_file, high, low) = (INVALID_HANDLE_VALUE, (size >> 32) as u32, size as u32);
    // SAFETY: it takes no attributes and no name.
    let memory = unsafe {
        owned(CreateFileMappingW(
            no_file,
            null(),
            PAGE_READWRITE,
            high,
            low,
            null(),
        ))
    };
    let handle = Handle(memory?);
    Ok((map(&handle, size)?, handle))
}

pub fn map(Handle(memory): &Handle, size: usize) -> io::Result<Start> {
    // SAFETY: a new mapping, at an address of the system's choice, disturbs no other memory.
    let view = unsafe { MapViewOfFile(memory.as_raw_handle(), FILE_MAP_WRITE, 0, 0, size) };
    NonNull::new(view.Value).ok_or_else(io::Error::last_os_error)
}

pub fn private(size: usize) -> io::Result<Start> {
    Ok(create(size)?.0)
}

/// # Safety
/// It must be a mapping from this module, which nothing uses any more.
pub unsafe fn unmap(start: Start, _size: usize) {
    let view = MEMORY_MAPPED_VIEW_ADDRESS {
        Value: start.as_ptr(),
    };
    // SAFETY: the caller's promise.
    unsafe { UnmapViewOfFile(view) };
}
