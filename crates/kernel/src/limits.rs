//! Confines a child process, as Linux does it.

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process_group, prlimit};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;

const ADDRESS_SPACE: u64 = 2 << 30;

/// Starts a process group, which the terminal's signals do not reach. Its processor time is
/// limited too, so that it ends even if clwhy is no longer there to end it.
pub fn spawn(command: &mut Command, time: Duration) -> io::Result<Child> {
    let child = command.process_group(0).spawn()?;
    for (resource, most) in [
        (Resource::As, ADDRESS_SPACE),
        (Resource::Core, 0),
        (Resource::Cpu, time.as_secs().saturating_add(2)),
    ] {
        let limit = Rlimit {
            current: Some(most),
            maximum: Some(most),
        };
        // This fails only where a lower limit holds already.
        let _ = prlimit(Some(Pid::from_child(&child)), resource, limit);
    }
    Ok(child)
}

/// Ends the child and whatever it started. It must not have been waited for.
pub fn kill(child: &Child) {
    let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
}
