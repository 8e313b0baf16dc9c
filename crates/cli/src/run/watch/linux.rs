//! Whether every thread of a process waits for another.
//!
//! A thread that sleeps on a futex in private memory, with no time limit, wakes only when another
//! thread of its process says so. If all of them do, it does not matter which are the driver's.

use std::fs;
use std::path::Path;

/// For each thread, its line of the system call and how often it has left the processor. If this
/// is the same twice, no thread has run in between.
#[derive(PartialEq)]
pub struct Standstill(Vec<String>);

fn hexadecimal(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim_start_matches("0x"), 16).ok()
}

fn is_private(maps: &str, address: u64) -> bool {
    let holds = |line: &str| {
        let (range, rest) = line.split_once(' ')?;
        let (start, end) = range.split_once('-')?;
        let is_inside = (hexadecimal(start)?..hexadecimal(end)?).contains(&address);
        Some(is_inside && rest.get(3..4)? == "p")
    };
    maps.lines().any(|line| holds(line) == Some(true))
}

fn sleeper(task: &Path, maps: &str) -> Option<String> {
    let call = fs::read_to_string(task.join("syscall")).ok()?;
    let [number, address, operation, _, time_limit, ..] = call.split(' ').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let operation = hexadecimal(operation)? as i32 & libc::FUTEX_CMD_MASK;
    let waits_for_good = number.parse() == Ok(libc::SYS_futex)
        && matches!(operation, libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET)
        && hexadecimal(time_limit)? == 0
        && is_private(maps, hexadecimal(address)?);
    let status = fs::read_to_string(task.join("status")).ok()?;
    // One that a debugger has stopped may have been woken since.
    let sleeps = status.lines().any(|line| line.starts_with("State:\tS"));
    let switches = status.lines().filter(|line| line.contains("ctxt_switches"));
    (waits_for_good && sleeps).then(|| switches.fold(call.clone(), |all, line| all + line))
}

/// None if a thread may wake by itself, or the system does not tell.
pub fn standstill(pid: i32) -> Option<Standstill> {
    let maps = fs::read_to_string(format!("/proc/{pid}/maps")).ok()?;
    let tasks = fs::read_dir(format!("/proc/{pid}/task")).ok()?;
    let sleepers = tasks.map(|task| sleeper(&task.ok()?.path(), &maps));
    sleepers.collect::<Option<_>>().map(Standstill)
}

/// False once it has ended, and while a debugger or a signal has stopped it.
pub fn is_running(pid: i32) -> bool {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let state = status.lines().find_map(|it| it.strip_prefix("State:\t"));
    state.is_some_and(|it| it.starts_with(['R', 'S', 'D']))
}
