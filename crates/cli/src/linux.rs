//! What Linux says of a process or a folder.

use rustix::process::Pid;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// A field of the process's `stat` file, counted from the one after its name.
fn status_field(pid: i32, index: usize) -> Option<String> {
    let status = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let status = String::from_utf8_lossy(&status);
    Some(status.rsplit_once(") ")?.1.split(' ').nth(index)?.into())
}

pub fn is_alive(pid: i32) -> bool {
    // A process that nobody has waited for yet is in the state `Z`.
    status_field(pid, 0).is_some_and(|state| state != "Z" && state != "X")
}

pub fn parent_of(pid: i32) -> Option<i32> {
    status_field(pid, 1)?.parse().ok()
}

/// Unlike [`is_alive`], this is sure: a process whose first thread has ended looks dead, and runs on.
pub fn is_gone(pid: i32) -> bool {
    let test = Pid::from_raw(pid).map(rustix::process::test_kill_process);
    test == Some(Err(rustix::io::Errno::SRCH))
}

pub fn is_own_and_executable(folder: &Path) -> bool {
    let is_own = folder
        .metadata()
        .is_ok_and(|it| it.uid() == rustix::process::geteuid().as_raw());
    is_own
        && rustix::fs::statvfs(folder)
            .is_ok_and(|it| !it.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC))
}
