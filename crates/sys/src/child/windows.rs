use crate::win32::job::Job;
use crate::win32::processes;
use process_wrap::std::ChildWrapper;
use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::os::windows::process::CommandExt;
use std::process::Command;
use std::time::Duration;
use windows_sys::Win32::Foundation::DBG_TERMINATE_PROCESS;
use windows_sys::Win32::System::Console::*;
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::Threading::*;

/// What a program may need of its environment just to start.
pub const ESSENTIAL_VARIABLES: &[&str] = &["PATH", "SystemRoot", "TEMP", "TMP"];

#[derive(Debug)]
struct InJob(Box<dyn ChildWrapper>, Option<Job>);

impl ChildWrapper for InJob {
    fn inner(&self) -> &dyn ChildWrapper {
        &*self.0
    }

    fn inner_mut(&mut self) -> &mut dyn ChildWrapper {
        &mut *self.0
    }

    fn into_inner(self: Box<Self>) -> Box<dyn ChildWrapper> {
        self.0
    }

    fn start_kill(&mut self) -> io::Result<()> {
        (self.1.as_ref()).map_or(Ok(()), |job| job.end(DBG_TERMINATE_PROCESS))
    }
}

/// A crash or a missing library would otherwise open a window, and wait for a click.
fn forbid_error_windows() {
    // SAFETY: it only sets flags of this process, which its children inherit.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
}

/// The job ends with clwhy, so it needs no limit on its time.
pub fn spawn_group(
    mut command: Command,
    confinement: Option<(u64, Duration)>,
) -> io::Result<Box<dyn ChildWrapper>> {
    forbid_error_windows();
    let child = command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
    let job = Job::around(&child, confinement.map(|it| it.0)).ok();
    Ok(Box::new(InJob(Box::new(child), job)))
}

/// Only a clwhy process takes notice.
pub fn ask_to_end(pid: u32) {
    if let Ok(request) = processes::request_to_end(pid) {
        // SAFETY: the event is open.
        unsafe { SetEvent(request.as_raw_handle()) };
    }
}

/// Prepares this process, a child of clwhy, to run foreign code. Returns what were its
/// standard input and output.
///
/// Whatever that code prints goes to standard error, and it finds nothing to read. A crash ends
/// the process at once.
pub fn isolate_streams() -> io::Result<(File, File)> {
    forbid_error_windows();
    let input = io::stdin().as_handle().try_clone_to_owned()?;
    let output = io::stdout().as_handle().try_clone_to_owned()?;
    // SAFETY: the standard descriptors stay open. The C library that is loaded has its own table
    // of them, and those that drivers bring will ask the system.
    unsafe {
        libc::dup2(2, 1);
        libc::dup2(libc::open(c"NUL".as_ptr(), libc::O_RDONLY), 0);
        SetStdHandle(STD_OUTPUT_HANDLE, GetStdHandle(STD_ERROR_HANDLE));
        SetStdHandle(STD_INPUT_HANDLE, libc::get_osfhandle(0) as _);
    }
    Ok((input.into(), output.into()))
}

/// Ends this process with success. No exit handler runs, and nothing is flushed.
pub fn exit_at_once() -> ! {
    // SAFETY: nothing runs after it.
    unsafe { TerminateProcess(GetCurrentProcess(), 0) };
    std::process::exit(0)
}
