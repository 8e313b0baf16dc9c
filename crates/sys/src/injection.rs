//! Gets the probe into a Windows process that has yet to run.
//!
//! A call of `LoadLibraryW` is queued on its first thread, which makes it once the imports are
//! loaded and before the entry point. If the call fails, the program runs on without the probe.

use crate::memory::{Atomics, Handle, Shared};
use crate::win32::{owned, processes, succeeded, wide};
use std::ffi::OsString;
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};
use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Diagnostics::Debug::WriteProcessMemory;
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::Memory::*;
use windows_sys::Win32::System::SystemInformation::*;
use windows_sys::Win32::System::Threading::{GetProcessId, IsWow64Process2, QueueUserAPC};
use windows_sys::{s, w};

/// The run's address, ending in zeros. It lies under a name that has the process's id, since a parent
/// may give its child any environment.
struct Letter([AtomicU16; 1024]);

// SAFETY: it is an array of atomic integers.
unsafe impl Atomics for Letter {}

impl Letter {
    fn name(pid: u32) -> Vec<u16> {
        wide(format!("Local\\clwhy-run-{pid}"))
    }

    fn leave(pid: u32, address: &Path) -> io::Result<()> {
        let (name, size) = (Self::name(pid), size_of::<Self>() as u32);
        // SAFETY: the name ends with a zero, and no file stands behind the memory.
        let memory = Handle(unsafe {
            let (file, name) = (INVALID_HANDLE_VALUE, name.as_ptr());
            owned(CreateFileMappingW(
                file,
                null(),
                PAGE_READWRITE,
                0,
                size,
                name,
            ))
        }?);
        let (letter, text) = (Shared::<Self>::map(&memory)?, wide(address));
        (letter.0.iter().zip(text)).for_each(|(place, unit)| place.store(unit, Relaxed));
        processes::share(&memory.0, pid as i32).map(drop)
    }
}

/// The address that was given to [`inject`] for this process.
pub fn own_address() -> Option<PathBuf> {
    let name = Letter::name(std::process::id());
    // SAFETY: the name ends with a zero.
    let memory = unsafe { owned(OpenFileMappingW(FILE_MAP_ALL_ACCESS, 0, name.as_ptr())) };
    let letter = Shared::<Letter>::map(&Handle(memory.ok()?)).ok()?;
    let units = letter.0.iter().map(|it| it.load(Relaxed));
    Some(OsString::from_wide(&Vec::from_iter(units.take_while(|it| *it != 0))).into())
}

/// The error is `Unsupported` for a process of another kind, such as a 32-bit one.
///
/// # Safety
/// The handles must be those of a new process and of its first thread, which is still suspended.
pub unsafe fn inject(
    process: HANDLE,
    thread: HANDLE,
    probe: &Path,
    address: &Path,
) -> io::Result<()> {
    let (path, mut guest, mut host) = (wide(probe), 0, 0);
    let size = size_of_val(&path[..]);
    // SAFETY: the caller vouches for the handles. The path is written to memory that is new and
    // that long, and kernel32 lies at one address in all processes of a kind.
    unsafe {
        succeeded(IsWow64Process2(process, &raw mut guest, &raw mut host))?;
        if (guest, host) != (IMAGE_FILE_MACHINE_UNKNOWN, IMAGE_FILE_MACHINE_AMD64) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        Letter::leave(GetProcessId(process), address)?;
        let there = VirtualAllocEx(
            process,
            null(),
            size,
            MEM_RESERVE | MEM_COMMIT,
            PAGE_READWRITE,
        );
        succeeded((!there.is_null()).into())?;
        let text = path.as_ptr().cast();
        succeeded(WriteProcessMemory(process, there, text, size, null_mut()))?;
        let load = GetProcAddress(GetModuleHandleW(w!("kernel32")), s!("LoadLibraryW"));
        let load = std::mem::transmute::<
            Option<unsafe extern "system" fn() -> isize>,
            Option<unsafe extern "system" fn(usize)>,
        >(load);
        succeeded(QueueUserAPC(load, thread, there as usize) as i32)
    }
}
