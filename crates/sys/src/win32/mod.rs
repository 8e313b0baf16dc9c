//! What the modules for Windows share, here and in the probe.

pub mod job;
pub mod processes;
pub mod status;

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{FromRawHandle, OwnedHandle};
use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};

/// With a zero at its end.
pub fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The result of a function that returns a `BOOL`.
pub fn succeeded(result: i32) -> io::Result<()> {
    match result {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// # Safety
/// `handle` must be what a function has just returned: a new handle, or its sign of failure.
pub unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    succeeded((!handle.is_null() && handle != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: the caller vouches for it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// In lower case, and without its folder.
pub fn module_name(path: &str) -> String {
    let name = path.rsplit(['\\', '/']).next();
    name.unwrap_or(path).to_ascii_lowercase()
}

/// Wheels give their copy a longer name, such as `opencl-1a2b3c4d.dll`.
pub fn is_loader(path: &str) -> bool {
    let name = module_name(path);
    let rest = name.trim_start_matches("lib").strip_prefix("opencl");
    rest.is_some_and(|it| it.starts_with(['.', '-']))
}
