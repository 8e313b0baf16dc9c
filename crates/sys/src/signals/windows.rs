use super::Exit;
use crate::injection::inject;
use crate::win32::job::Job;
use crate::win32::processes::{self, RUN};
use crate::win32::status::crash_name;
use crate::win32::{owned, succeeded};
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Console::*;
use windows_sys::Win32::System::Diagnostics::ToolHelp::*;
use windows_sys::Win32::System::Threading::*;

pub const BROKEN_PIPE: i32 = STATUS_PIPE_BROKEN;
pub const FILE_TOO_LARGE: i32 = STATUS_FILE_TOO_LARGE;
pub const ILLEGAL_INSTRUCTION: i32 = STATUS_ILLEGAL_INSTRUCTION;
pub const KILL: i32 = STATUS_COMMITMENT_LIMIT;
pub const SEGMENTATION_FAULT: i32 = STATUS_ACCESS_VIOLATION;

const INTERRUPT: i32 = STATUS_CONTROL_C_EXIT;
const TERMINATION: i32 = DBG_TERMINATE_PROCESS;

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        match status.code().unwrap_or(0) {
            code if is_crash(code) || [INTERRUPT, TERMINATION].contains(&code) => {
                Self::Signal(code)
            }
            code => Self::Code(code),
        }
    }
}

impl Exit {
    /// As a shell would give it.
    pub fn status(self) -> i32 {
        let (Self::Code(status) | Self::Signal(status)) = self;
        status
    }

    pub fn signal(self) -> Option<i32> {
        matches!(self, Self::Signal(_)).then(|| self.status())
    }
}

pub fn is_crash(signal: i32) -> bool {
    crash_name(signal).is_some()
}

/// `an access violation (0xC0000005)`
pub fn name(signal: i32) -> String {
    match signal {
        INTERRUPT => "Ctrl-C".into(),
        TERMINATION => "a request to end".into(),
        crate::win32::status::ABORT => "an abort".into(),
        _ => format!(
            "{} ({signal:#X})",
            crash_name(signal).unwrap_or("an exception")
        ),
    }
}

/// Why the system could not load a program, if its status tells.
pub fn load_failure(status: i32) -> Option<&'static str> {
    Some(match status {
        STATUS_DLL_NOT_FOUND => "a DLL that it needs was not found",
        STATUS_ENTRYPOINT_NOT_FOUND | STATUS_ORDINAL_NOT_FOUND => {
            "a DLL lacks a function that it imports"
        }
        STATUS_INVALID_IMAGE_FORMAT => "a DLL that it needs is damaged, or is a 32-bit one",
        STATUS_DLL_INIT_FAILED => "a DLL that it needs failed to start",
        _ => return None,
    })
}

static WAS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
static FLAG: OnceLock<Arc<AtomicBool>> = OnceLock::new();
static REQUEST_TO_END: OnceLock<OwnedHandle> = OnceLock::new();

/// A handler is not inherited, so the program gets Ctrl-C as it would without clwhy.
fn survive_interrupts() -> io::Result<()> {
    extern "system" fn handle(event: u32) -> i32 {
        WAS_INTERRUPTED.store(true, Relaxed);
        FLAG.get().inspect(|it| it.store(true, Relaxed));
        // When the console closes, the process ends as soon as this returns, or after a few seconds.
        if ![CTRL_C_EVENT, CTRL_BREAK_EVENT].contains(&event) {
            std::thread::sleep(Duration::MAX);
        }
        1
    }
    // SAFETY: the handler lives as long as the process.
    succeeded(unsafe { SetConsoleCtrlHandler(Some(handle), 1) })
}

/// From now on a request to end clwhy, such as Ctrl-C, only sets the flag.
pub fn set_on_interrupt(flag: &Arc<AtomicBool>) -> io::Result<()> {
    FLAG.get_or_init(|| flag.clone());
    survive_interrupts()
}

/// What `main` returns for this status. One that takes more than a byte ends clwhy right here.
pub fn pass_on_ending(status: i32) -> ExitCode {
    u8::try_from(status).map_or_else(|_| std::process::exit(status), ExitCode::from)
}

/// Of a process that has not run yet.
fn only_thread(pid: u32) -> io::Result<OwnedHandle> {
    let mut entry = THREADENTRY32 {
        dwSize: size_of::<THREADENTRY32>() as u32,
        ..Default::default()
    };
    // SAFETY: the list is open, and the entry states its size.
    unsafe {
        let list = owned(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        succeeded(Thread32First(list.as_raw_handle(), &raw mut entry))?;
        while entry.th32OwnerProcessID != pid {
            succeeded(Thread32Next(list.as_raw_handle(), &raw mut entry))?;
        }
        let access = THREAD_SET_CONTEXT | THREAD_SUSPEND_RESUME;
        owned(OpenThread(access, 0, entry.th32ThreadID))
    }
}

#[derive(Clone, Copy)]
pub struct Signals(());

impl Signals {
    /// Keeps Ctrl-C from ending clwhy before it has reported.
    pub fn hold() -> Self {
        let _ = survive_interrupts();
        let _ = processes::request_to_end(std::process::id()).map(|it| REQUEST_TO_END.set(it));
        Self(())
    }

    /// Starts the program with the probe in it, if it is of a kind that takes one. It is killed if
    /// clwhy is.
    pub fn spawn(self, mut command: Command, probe: &Path, address: &Path) -> io::Result<Child> {
        let mut child = command.creation_flags(CREATE_SUSPENDED).spawn()?;
        let thread = only_thread(child.id()).inspect_err(|_| _ = child.kill())?;
        let _ = Job::around(&child, None).map(|job| RUN.set(job));
        processes::keep(child.id() as i32);
        // SAFETY: the process is new and suspended, and this is its thread.
        unsafe {
            // The run will have seen no call, and says why.
            let _ = inject(
                child.as_raw_handle(),
                thread.as_raw_handle(),
                probe,
                address,
            );
            ResumeThread(thread.as_raw_handle());
        }
        Ok(child)
    }

    /// Whether an interrupt came that is meant to end the run.
    pub fn arrive_within(self, limit: Duration) -> bool {
        std::thread::sleep(limit);
        WAS_INTERRUPTED.swap(false, Relaxed)
    }

    /// Ends the program on a request to end. Ctrl-C reaches it by itself.
    pub fn wait_for(self, mut child: Child) -> io::Result<Exit> {
        if let Some(request) = REQUEST_TO_END.get() {
            let either = [child.as_raw_handle(), request.as_raw_handle()];
            // SAFETY: both handles are open.
            unsafe {
                if WaitForMultipleObjects(2, either.as_ptr(), 0, INFINITE) == WAIT_OBJECT_0 + 1 {
                    TerminateProcess(either[0], TERMINATION as u32);
                }
            }
        }
        let status = child.wait()?;
        // What came so far was meant for the program.
        WAS_INTERRUPTED.store(false, Relaxed);
        RUN.get().map(Job::let_go);
        Ok(status.into())
    }
}
