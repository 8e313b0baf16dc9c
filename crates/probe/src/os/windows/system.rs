//! Small things that the system does for the probe.

use super::c_library;
use super::modules::function_of;
use crate::arch;
use clwhy_api::call_function;
use std::cell::Cell;
use std::ffi::c_int;
use std::io::{Read, Seek};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::IntoRawHandle;
use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_DELETE_ON_CLOSE;
use windows_sys::Win32::System::Diagnostics::Debug::IsDebuggerPresent;
use windows_sys::Win32::System::SystemInformation::GetTickCount64;
use windows_sys::Win32::System::Threading::*;

/// The time of the system's latest tick, which takes no system call to read.
pub fn coarse_time() -> std::time::Duration {
    // SAFETY: it only reads.
    std::time::Duration::from_millis(unsafe { GetTickCount64() })
}

/// No process forks here.
pub fn on_fork_in_child(_handler: extern "C" fn()) {}

arch::thread_variable!(fn with_end_handler("clwhy_at_thread_end": Cell<Option<fn()>>));

/// Calls `handler` when this thread ends, unless the process ends with it. A thread has one handler.
pub fn on_thread_end(handler: fn()) {
    with_end_handler(|it| it.set(Some(handler)));
}

pub(super) fn end_thread() {
    with_end_handler(Cell::take).inspect(|handler| handler());
}

/// Starts a thread, and lets it run on alone. Ctrl-C comes on a thread of its own here.
pub fn spawn_without_signals(
    stack_bytes: usize,
    work: impl FnOnce() + Send + 'static,
) -> std::io::Result<()> {
    let builder = std::thread::Builder::new().stack_size(stack_bytes);
    builder.spawn(work).map(drop)
}

/// The text that `write` sends to the descriptor that it is given, which is one of Python's C library.
pub fn output_of(write: impl FnOnce(c_int)) -> Option<String> {
    let open = function_of("ucrtbase.dll", c"_open_osfhandle")?;
    let close = function_of("ucrtbase.dll", c"_close")?;
    // SAFETY: it only reads.
    let name = format!("clwhy-{}-{}", std::process::id(), unsafe {
        GetCurrentThreadId()
    });
    let mut options = std::fs::File::options();
    options
        .read(true)
        .write(true)
        .create_new(true)
        .custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    let mut file = options.open(std::env::temp_dir().join(name)).ok()?;
    let handle = file.try_clone().ok()?.into_raw_handle();
    // SAFETY: the C library takes the handle over, and closes it once.
    unsafe {
        let descriptor =
            Some(call_function(open, &[handle as u64, 0]) as c_int).filter(|it| *it >= 0)?;
        write(descriptor);
        call_function(close, &[descriptor as u64]);
    }
    let mut text = String::new();
    file.rewind()
        .and_then(|()| file.read_to_string(&mut text))
        .ok()?;
    Some(text)
}

pub fn is_debugged() -> bool {
    // SAFETY: it only reads.
    unsafe { IsDebuggerPresent() != 0 }
}

/// Most threads have none.
pub fn thread_name() -> String {
    let mut name = std::ptr::null_mut();
    // SAFETY: the system makes a string that ends with a zero, which is freed once.
    unsafe {
        if GetThreadDescription(GetCurrentThread(), &raw mut name) < 0 {
            return String::new();
        }
        let units = (0..)
            .map(|index| *name.add(index))
            .take_while(|it| *it != 0);
        let text = String::from_utf16_lossy(&Vec::from_iter(units));
        LocalFree(name.cast());
        text
    }
}

/// The program's C library is the one whose locale was changed, if any.
pub fn decimal_mark() -> char {
    // SAFETY: the record of a locale begins with its decimal mark, a C string.
    let mark = |function| unsafe { **(call_function(function, &[]) as *const *const u8) } as char;
    let mut marks = c_library::functions(c"localeconv").map(mark);
    marks.find(|it| *it != '.').unwrap_or('.')
}

/// There is no such limit here.
pub fn room_under_ulimit() -> Option<u64> {
    None
}
