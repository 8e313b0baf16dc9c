use crate::limits::{self, Limit};
use process_wrap::std::{ChildWrapper, CommandWrap, ProcessGroup};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};
use std::fs::File;
use std::io;
use std::process::Command;
use std::time::Duration;

/// What a program may need of its environment just to start.
pub const ESSENTIAL_VARIABLES: &[&str] = &["PATH", "LD_LIBRARY_PATH"];

pub fn spawn_group(
    command: Command,
    confinement: Option<(u64, Duration)>,
) -> io::Result<Box<dyn ChildWrapper>> {
    let group = CommandWrap::from(command)
        .wrap(ProcessGroup::leader())
        .spawn()?;
    if let Some((address_space, time)) = confinement {
        confine(group.id(), address_space, time);
    }
    Ok(group)
}

fn confine(pid: u32, address_space: u64, time: Duration) {
    for (resource, most) in [
        (Resource::As, address_space),
        (Resource::Core, 0),
        (Resource::Cpu, time.as_secs().saturating_add(2)),
    ] {
        let limit = Rlimit {
            current: Some(most),
            maximum: Some(most),
        };
        // This fails only where a lower limit holds already.
        let _ = prlimit(Pid::from_raw(pid as i32), resource, limit);
    }
}

pub fn ask_to_end(pid: u32) {
    if let Some(pid) = Pid::from_raw(pid as i32) {
        let _ = kill_process(pid, Signal::TERM);
    }
}

/// Prepares this process, a child of clwhy, to run foreign code. Returns what were its
/// standard input and output.
///
/// Whatever that code prints goes to standard error, and it finds nothing to read. A crash ends
/// the process with its signal and no core dump, and so does the parent's end.
pub fn isolate_streams() -> io::Result<(File, File)> {
    const ABOVE_USUAL_DESCRIPTORS: i32 = 10;
    let output = rustix::io::fcntl_dupfd_cloexec(io::stdout(), ABOVE_USUAL_DESCRIPTORS)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    // Set before the input is read: a parent that is already gone leaves no one to report to.
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    let input = rustix::io::fcntl_dupfd_cloexec(io::stdin(), ABOVE_USUAL_DESCRIPTORS)?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    limits::set(Limit::CoreDump, 0)?;
    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        // SAFETY: the default action needs no handler. Rust's own would swallow a raised signal.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    Ok((input.into(), output.into()))
}

/// Ends this process with success. No exit handler runs, and nothing is flushed.
pub fn exit_at_once() -> ! {
    // SAFETY: nothing runs after it.
    unsafe { libc::_exit(0) }
}
