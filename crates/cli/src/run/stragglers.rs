//! The processes that outlive the program: daemons, and jobs that a script left in the background.
//!
//! They are known by the run's socket in their environment. Adopting them instead would show in
//! their `getppid`, which some wait on.

use super::linux::Signals;
use crate::linux;
use clwhy_channel::CHANNEL_VARIABLE;
use rustc_hash::FxHashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

/// A daemon may never end, and a run must.
const PATIENCE: Duration = Duration::from_secs(3);
const PATIENCE_WITH_OPENCL: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(20);
/// These neither use OpenCL nor start a program that does.
const BYSTANDERS: [&str; 10] = [
    "sleep",
    "cat",
    "tee",
    "tail",
    "dbus-daemon",
    "dbus-launch",
    "ssh-agent",
    "gpg-agent",
    "sccache",
    "Xvfb",
];

pub struct Stragglers {
    mark: Vec<u8>,
    program: i32,
    began: Instant,
    /// Processes that were looked at, and are not the run's.
    strangers: FxHashSet<i32>,
    /// A process may overwrite its environment later, as for a title.
    known: FxHashSet<i32>,
}

fn read(pid: i32, file: &str) -> Option<Vec<u8>> {
    std::fs::read(format!("/proc/{pid}/{file}")).ok()
}

pub fn name_of(pid: i32) -> String {
    String::from_utf8_lossy(read(pid, "comm").unwrap_or_default().trim_ascii()).into()
}

pub fn has_opencl(pid: i32) -> bool {
    String::from_utf8_lossy(&read(pid, "maps").unwrap_or_default()).contains("/libOpenCL")
}

impl Stragglers {
    pub fn new(socket: &Path, program: i32) -> Self {
        Self {
            mark: [
                CHANNEL_VARIABLE.as_bytes(),
                b"=",
                socket.as_os_str().as_bytes(),
            ]
            .concat(),
            program,
            began: Instant::now(),
            strangers: FxHashSet::default(),
            known: FxHashSet::default(),
        }
    }

    /// Waits a while for them to end, or for a signal to clwhy. Returns those that run on.
    pub fn outwait(mut self, signals: Signals) -> Vec<i32> {
        let (since, mut patience) = (Instant::now(), PATIENCE);
        loop {
            let left = self.find();
            if left.iter().copied().any(has_opencl) {
                patience = PATIENCE_WITH_OPENCL;
            }
            if left.is_empty() || since.elapsed() > patience || signals.arrive_within(POLL) {
                return left;
            }
        }
    }

    /// A process that forks and ends during a pass leaves a child that only the next pass lists.
    fn find(&mut self) -> Vec<i32> {
        const MOST_PASSES: usize = 8;
        let mut running = Vec::new();
        for _ in 0..MOST_PASSES {
            let has_news = self.look_at_new_processes();
            let count = self.known.len();
            self.known.retain(|pid| linux::is_alive(*pid));
            let matters = |pid: &i32| !BYSTANDERS.contains(&&*name_of(*pid));
            running = self.known.iter().copied().filter(matters).collect();
            if !running.is_empty() || !has_news && count == self.known.len() {
                break;
            }
        }
        running
    }

    fn look_at_new_processes(&mut self) -> bool {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|it| it.file_name().to_str()?.parse().ok());
        let lowest = self.lowest_pid().unwrap_or(0);
        let is_new =
            |pid: &i32| *pid > lowest && !self.strangers.contains(pid) && !self.known.contains(pid);
        let new = Vec::from_iter(pids.filter(is_new));
        for &pid in &new {
            match self.is_marked(pid) {
                true => self.known.insert(pid),
                false => self.strangers.insert(pid),
            };
        }
        !new.is_empty()
    }

    /// Spares a short run the look at every process: numbers cannot have come full circle yet.
    fn lowest_pid(&self) -> Option<i32> {
        (self.began.elapsed() < Duration::from_secs(2)).then_some(())?;
        let load = std::fs::read_to_string("/proc/loadavg").ok()?;
        let latest: i32 = load.split_whitespace().last()?.parse().ok()?;
        (latest >= self.program).then_some(self.program)
    }

    fn is_marked(&self, pid: i32) -> bool {
        const MOST_TRIES: usize = 100;
        for _ in 0..MOST_TRIES {
            let Some(environment) = read(pid, "environ") else {
                break;
            };
            // It reads as empty in the middle of an `exec`, and may have just filled up since.
            let is_settled = !environment.is_empty() || !linux::is_starting(pid);
            if is_settled {
                let environment = Some(environment)
                    .filter(|it| !it.is_empty())
                    .or_else(|| read(pid, "environ"));
                return environment
                    .unwrap_or_default()
                    .split(|it| *it == 0)
                    .any(|it| it == self.mark);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        false
    }
}
