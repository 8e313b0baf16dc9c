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

/// Whether it has memory, and as yet no environment in it: it is in the middle of an `exec`.
pub fn is_starting(pid: i32) -> bool {
    const SIZE: usize = 20;
    const ENVIRONMENT_END: usize = 48;
    let is_zero = |index| status_field(pid, index).is_none_or(|it| it.trim() == "0");
    !is_zero(SIZE) && is_zero(ENVIRONMENT_END)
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

/// Whether it is this user's folder, and no other but root can write to it or put another in its place.
pub fn is_safe_from_others(folder: &Path) -> bool {
    const STICKY: u32 = 0o1000;
    let (user, group) = (
        rustix::process::geteuid().as_raw(),
        rustix::process::getegid().as_raw(),
    );
    folder.ancestors().enumerate().all(|(height, path)| {
        path.metadata().is_ok_and(|it| {
            // Many systems give each user a group of their own, with the user's number.
            let others = if it.gid() == group && group == user {
                0o002
            } else {
                0o022
            };
            let is_closed = it.mode() & others == 0;
            match height {
                0 => it.uid() == user && is_closed,
                _ => [user, 0].contains(&it.uid()) && (is_closed || it.mode() & STICKY != 0),
            }
        })
    })
}

/// Whether the process has this very file in its memory, and not one that was since replaced.
pub fn has_loaded(pid: i32, path: &std::path::Path) -> bool {
    use std::os::unix::ffi::OsStrExt;
    let (Ok(maps), Ok(path)) = (
        std::fs::read(format!("/proc/{pid}/maps")),
        path.canonicalize(),
    ) else {
        return false;
    };
    // The line of a file that is gone ends in "(deleted)".
    let mut lines = maps.split(|it| *it == b'\n');
    lines.any(|it| it.ends_with(path.as_os_str().as_bytes()))
}
