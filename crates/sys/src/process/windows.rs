use crate::win32::processes::{self, RUN, exit_status};
use crate::win32::status::{ABORT, STATUS_OF_ABORT, crash_name};
use crate::win32::{is_loader, owned};
use std::ffi::OsStr;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use windows_sys::Win32::System::Diagnostics::Debug::CheckRemoteDebuggerPresent;
use windows_sys::Win32::System::Diagnostics::ToolHelp::*;

fn entries() -> impl Iterator<Item = PROCESSENTRY32W> {
    // SAFETY: it only makes a list.
    let list = unsafe { owned(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0)) };
    let mut step = Process32FirstW as unsafe extern "system" fn(_, _) -> _;
    std::iter::from_fn(move || {
        let mut entry = PROCESSENTRY32W {
            dwSize: size_of::<PROCESSENTRY32W>() as u32,
            ..Default::default()
        };
        let step = std::mem::replace(&mut step, Process32NextW);
        // SAFETY: the list is open, and the entry states its size.
        (unsafe { step(list.as_ref().ok()?.as_raw_handle(), &raw mut entry) } != 0).then_some(entry)
    })
}

fn entry(pid: i32) -> Option<PROCESSENTRY32W> {
    entries().find(|it| it.th32ProcessID == pid as u32)
}

/// The ids of all processes.
pub fn all() -> impl Iterator<Item = i32> {
    entries().map(|it| it.th32ProcessID as i32)
}

/// None, since ids come in no order.
pub fn latest() -> Option<i32> {
    None
}

pub fn name_of(pid: i32) -> String {
    let name = entry(pid).map(|it| String::from_utf16_lossy(&it.szExeFile));
    let name = name.unwrap_or_default();
    name.split('\0').next().unwrap_or_default().into()
}

pub fn parent_of(pid: i32) -> Option<i32> {
    entry(pid).map(|it| it.th32ParentProcessID as i32)
}

pub fn is_alive(pid: i32) -> bool {
    processes::open(pid).is_some_and(|it| exit_status(&it).is_none())
}

pub fn is_gone(pid: i32) -> bool {
    processes::open(pid).is_some_and(|it| exit_status(&it).is_some())
}

/// False once it has ended, and while a debugger may have stopped it.
pub fn is_running(pid: i32) -> bool {
    let mut is_debugged = 0;
    if let Some(process) = processes::open(pid) {
        // SAFETY: the handle is open, and the answer has its place.
        unsafe { CheckRemoteDebuggerPresent(process.as_raw_handle(), &raw mut is_debugged) };
    }
    is_debugged == 0 && is_alive(pid)
}

/// The code that a process has crashed with, given the one that it has noted. It notes an exception
/// before anyone knows whether a handler will take it, so its exit status decides.
pub fn confirmed_crash(pid: i32, noted: Option<i32>) -> Option<i32> {
    match exit_status(&*processes::open(pid)?)? {
        STATUS_OF_ABORT => noted.filter(|it| *it == ABORT),
        status => crash_name(status).map(|_| status),
    }
}

/// Whether it descends from the program.
pub fn is_of_run(pid: i32, _variable: &str, _value: &OsStr) -> bool {
    (RUN.get().zip(processes::open(pid))).is_some_and(|(job, process)| job.holds(&*process))
}

/// Whether it has loaded an OpenCL loader.
pub fn has_opencl(pid: i32) -> bool {
    (processes::modules(pid).iter()).any(|it| is_loader(&it.1.to_string_lossy()))
}

/// Whether a file that the process has loaded is still the same. Windows lets nobody write to it
/// while the process lives.
pub fn has_loaded(pid: i32, _file: &Path) -> bool {
    is_alive(pid)
}

#[derive(PartialEq)]
pub enum Standstill {}

/// None, since Windows does not tell whether a thread's wait has a time limit.
pub fn standstill(_pid: i32) -> Option<Standstill> {
    None
}
