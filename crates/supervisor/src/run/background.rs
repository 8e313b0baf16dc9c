//! The processes that outlive the program: daemons, and jobs that a script left in the background.
//!
//! On Linux they are known by the run's socket in their environment. Adopting them instead would
//! show in their `getppid`, which some wait on.

use clwhy_channel::CHANNEL_VARIABLE;
use clwhy_sys::process::{self, has_opencl, name_of};
use clwhy_sys::signals::Signals;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A daemon may never end, and a run must.
const PATIENCE: Duration = Duration::from_secs(3);
const PATIENCE_WITH_OPENCL: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(20);
/// These neither use OpenCL nor start a program that does.
const BYSTANDERS: [&str; 16] = [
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
    "conhost.exe",
    "explorer.exe",
    "WerFault.exe",
    "mspdbsrv.exe",
    "vctip.exe",
    "sccache.exe",
];

pub struct Background {
    socket: PathBuf,
    program: i32,
    began: Instant,
    /// Processes that were looked at, and are not the run's.
    strangers: FxHashSet<i32>,
    /// A process may overwrite its environment later, as for a title.
    known: FxHashSet<i32>,
}

impl Background {
    pub fn new(socket: &Path, program: i32) -> Self {
        Self {
            socket: socket.into(),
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
            self.known.retain(|pid| process::is_alive(*pid));
            let matters = |pid: &i32| !BYSTANDERS.contains(&&*name_of(*pid));
            running = self.known.iter().copied().filter(matters).collect();
            if !running.is_empty() || !has_news && count == self.known.len() {
                break;
            }
        }
        running
    }

    fn look_at_new_processes(&mut self) -> bool {
        let lowest = self.lowest_pid();
        let is_new =
            |pid: &i32| *pid > lowest && !self.strangers.contains(pid) && !self.known.contains(pid);
        let new = Vec::from_iter(process::all().filter(is_new));
        for &pid in &new {
            match process::is_of_run(pid, CHANNEL_VARIABLE, self.socket.as_os_str()) {
                true => self.known.insert(pid),
                false => self.strangers.insert(pid),
            };
        }
        !new.is_empty()
    }

    /// Spares a short run the look at every process: numbers cannot have come full circle yet.
    fn lowest_pid(&self) -> i32 {
        let is_short = self.began.elapsed() < Duration::from_secs(2);
        match is_short && process::latest() >= Some(self.program) {
            true => self.program,
            false => 0,
        }
    }
}
