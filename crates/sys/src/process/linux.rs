use procfs::process::{MMPermissions, MMapPath, MemoryMaps, Process, Stat, Syscall, Task};
use procfs::{Current, FromBufRead, LoadAverage};
use rustix::process::{Pid, test_kill_process};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::Duration;

fn stat(pid: i32) -> Option<Stat> {
    Process::new(pid).and_then(|it| it.stat()).ok()
}

/// `Process::maps` gives up on a whole process for one path that is not UTF-8.
fn maps(pid: i32) -> Option<MemoryMaps> {
    let bytes = std::fs::read(format!("/proc/{pid}/maps")).ok()?;
    MemoryMaps::from_buf_read(String::from_utf8_lossy(&bytes).as_bytes()).ok()
}

/// The ids of all processes. None of them is opened, which a short run would feel.
pub fn all() -> impl Iterator<Item = i32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|it| it.file_name().to_str()?.parse().ok())
}

/// The id that was given out last. Ids rise until they come full circle.
pub fn latest() -> Option<i32> {
    LoadAverage::current().ok()?.latest_pid.try_into().ok()
}

pub fn name_of(pid: i32) -> String {
    stat(pid).map(|it| it.comm).unwrap_or_default()
}

pub fn parent_of(pid: i32) -> Option<i32> {
    stat(pid).map(|it| it.ppid)
}

pub fn is_alive(pid: i32) -> bool {
    // A process that nobody has waited for yet is in the state `Z`.
    stat(pid).is_some_and(|it| !matches!(it.state, 'Z' | 'X'))
}

/// Unlike [`is_alive`], this is sure: a process whose first thread has ended looks dead, and runs on.
pub fn is_gone(pid: i32) -> bool {
    Pid::from_raw(pid).map(test_kill_process) == Some(Err(rustix::io::Errno::SRCH))
}

/// False once it has ended, and while a debugger or a signal has stopped it.
pub fn is_running(pid: i32) -> bool {
    stat(pid).is_some_and(|it| matches!(it.state, 'R' | 'S' | 'D'))
}

/// The signal that a process has crashed with, given the one that it has noted. It notes only those
/// that end it.
pub fn confirmed_crash(_pid: i32, noted: Option<i32>) -> Option<i32> {
    noted
}

/// Whether it descends from the program that was started with this variable.
pub fn is_of_run(pid: i32, name: &str, value: &OsStr) -> bool {
    variable(pid, name).is_some_and(|it| it == value)
}

/// The value that the variable had when the process started.
fn variable(pid: i32, name: &str) -> Option<OsString> {
    const MOST_TRIES: usize = 100;
    let process = Process::new(pid).ok()?;
    // In the middle of an `exec` it has memory, and as yet no environment in it.
    let is_starting = |it: Stat| it.vsize != 0 && it.env_end.unwrap_or(0) == 0;
    let mut environment = process.environ().ok()?;
    for _ in 0..MOST_TRIES {
        if !environment.is_empty() {
            break;
        }
        let was_starting = process.stat().is_ok_and(is_starting);
        if was_starting {
            std::thread::sleep(Duration::from_millis(1));
        }
        // It may have just filled up, even if the `exec` was over at the look.
        environment = process.environ().ok()?;
        if !was_starting {
            break;
        }
    }
    environment.remove(OsStr::new(name))
}

fn has_file(pid: i32, is_it: impl Fn(&str) -> bool) -> bool {
    let mut maps = maps(pid).into_iter().flatten();
    maps.any(|it| matches!(&it.pathname, MMapPath::Path(path) if is_it(&path.to_string_lossy())))
}

/// Whether it has loaded an OpenCL loader.
pub fn has_opencl(pid: i32) -> bool {
    has_file(pid, |path| path.contains("/libOpenCL"))
}

/// Whether the process has this very file in its memory, and not one that was since replaced.
pub fn has_loaded(pid: i32, file: &Path) -> bool {
    // The path of a file that is gone ends in "(deleted)".
    file.canonicalize()
        .is_ok_and(|file| has_file(pid, |path| path.ends_with(&*file.to_string_lossy())))
}

/// For each thread, its system call and how often it has left the processor. If this is the same
/// twice, no thread has run in between.
#[derive(PartialEq)]
pub struct Standstill(Vec<(Syscall, [Option<u64>; 2])>);

/// Some if every thread of the process waits for another. None if a thread may wake by itself, or
/// the system does not tell.
pub fn standstill(pid: i32) -> Option<Standstill> {
    let maps = maps(pid)?;
    let sleeper = |task: Task| {
        let (call, status) = (task.syscall().ok()?, task.status().ok()?);
        let switches = [
            status.voluntary_ctxt_switches,
            status.nonvoluntary_ctxt_switches,
        ];
        // One that a debugger has stopped may have been woken since.
        (waits_for_good(call, &maps) && status.state.starts_with('S')).then_some((call, switches))
    };
    let tasks = Process::new(pid).and_then(|it| it.tasks()).ok()?;
    let sleepers = tasks.map(|task| sleeper(task.ok()?));
    sleepers.collect::<Option<_>>().map(Standstill)
}

/// A thread that sleeps on a futex in private memory, with no time limit, wakes only when another
/// thread of its process says so. If all of them do, it does not matter which are the driver's.
fn waits_for_good(call: Syscall, maps: &MemoryMaps) -> bool {
    let Syscall::Blocked {
        syscall_number: libc::SYS_futex,
        argument_registers: [address, operation, _, 0, ..],
        ..
    } = call
    else {
        return false;
    };
    let operation = operation as i32 & libc::FUTEX_CMD_MASK;
    let mut private = (maps.iter()).filter(|it| it.perms.contains(MMPermissions::PRIVATE));
    matches!(operation, libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET)
        && private.any(|it| (it.address.0..it.address.1).contains(&address))
}
