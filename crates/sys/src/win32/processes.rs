//! Other processes: their handles, their modules, and the job of the program.

use super::job::Job;
use super::owned;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::ops::Range;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::ProcessStatus::*;
use windows_sys::Win32::System::Threading::*;

const LONGEST_PATH: usize = 32768;

/// The program and its descendants.
pub static RUN: OnceLock<Job> = OnceLock::new();

static KEPT: Mutex<BTreeMap<i32, Arc<OwnedHandle>>> = Mutex::new(BTreeMap::new());

fn open_for(access: u32, pid: i32) -> io::Result<OwnedHandle> {
    // SAFETY: any number may be tried.
    unsafe { owned(OpenProcess(access, 0, pid as u32)) }
}

pub fn open(pid: i32) -> Option<Arc<OwnedHandle>> {
    let kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let access = PROCESS_QUERY_INFORMATION | PROCESS_SYNCHRONIZE;
    (kept.get(&pid).cloned()).or_else(|| open_for(access, pid).ok().map(Arc::new))
}

/// Windows soon gives the id of an ended process to another. An open handle prevents that, and keeps
/// the exit status.
pub fn keep(pid: i32) {
    if let Some(process) = open(pid) {
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        kept.insert(pid, process);
    }
}

/// None while it runs.
pub fn exit_status(process: &OwnedHandle) -> Option<i32> {
    let (process, mut status) = (process.as_raw_handle(), 0);
    // SAFETY: the handle is open, and the status has its place.
    let has_ended = unsafe {
        WaitForSingleObject(process, 0) == WAIT_OBJECT_0
            && GetExitCodeProcess(process, &raw mut status) != 0
    };
    has_ended.then_some(status as i32)
}

/// Gives another process a handle of the same object. Returns its number there.
pub fn share(object: &OwnedHandle, pid: i32) -> io::Result<usize> {
    let (process, mut theirs) = (open_for(PROCESS_DUP_HANDLE, pid)?, std::ptr::null_mut());
    // SAFETY: the handles are open, and the new one has its place.
    super::succeeded(unsafe {
        DuplicateHandle(
            GetCurrentProcess(),
            object.as_raw_handle(),
            process.as_raw_handle(),
            &raw mut theirs,
            0,
            0,
            DUPLICATE_SAME_ACCESS,
        )
    })?;
    Ok(theirs as usize)
}

/// The event by which a clwhy process is asked to end its program, as `SIGTERM` does elsewhere.
pub fn request_to_end(pid: u32) -> io::Result<OwnedHandle> {
    let name = super::wide(format!("Local\\clwhy-end-{pid}"));
    // SAFETY: the name ends with a zero.
    unsafe { owned(CreateEventW(std::ptr::null(), 0, 0, name.as_ptr())) }
}

/// The addresses and the file of each module, in the order of loading. The executable comes first.
pub fn modules(pid: i32) -> Vec<(Range<u64>, PathBuf)> {
    let process = open_for(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, pid);
    process.map_or(Vec::new(), |it| modules_in(it.as_raw_handle()))
}

pub fn own_modules() -> Vec<(Range<u64>, PathBuf)> {
    // SAFETY: it only returns a constant.
    modules_in(unsafe { GetCurrentProcess() })
}

fn modules_in(process: HANDLE) -> Vec<(Range<u64>, PathBuf)> {
    const MOST_MODULES: usize = 4096;
    let (mut all, mut bytes) = (vec![std::ptr::null_mut(); MOST_MODULES], 0);
    let (mut path, mut facts) = (vec![0; LONGEST_PATH], MODULEINFO::default());
    let room = size_of_val(&all[..]) as u32;
    // SAFETY: the list has that much room.
    unsafe { K32EnumProcessModules(process, all.as_mut_ptr(), room, &raw mut bytes) };
    all.truncate(bytes as usize / size_of::<HMODULE>());
    let describe = |module| {
        // SAFETY: both places have the room that is stated.
        let length = unsafe {
            K32GetModuleInformation(process, module, &raw mut facts, size_of_val(&facts) as u32);
            K32GetModuleFileNameExW(process, module, path.as_mut_ptr(), LONGEST_PATH as u32)
        };
        let (start, file) = (module as u64, OsString::from_wide(&path[..length as usize]));
        (length != 0).then(|| (start..start + u64::from(facts.SizeOfImage), file.into()))
    };
    all.into_iter().filter_map(describe).collect()
}

/// The executable's path, or nothing.
///
/// # Safety
/// The handle must be open.
pub unsafe fn file_of(process: HANDLE) -> PathBuf {
    let (mut path, mut length) = (vec![0; LONGEST_PATH], LONGEST_PATH as u32);
    // SAFETY: the path has that much room.
    let found =
        unsafe { QueryFullProcessImageNameW(process, 0, path.as_mut_ptr(), &raw mut length) };
    OsString::from_wide(&path[..if found != 0 { length as usize } else { 0 }]).into()
}
