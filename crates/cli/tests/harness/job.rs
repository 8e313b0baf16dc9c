//! Starts processes alike however the tests were started, and never waits long for one.

use super::run::{REPORT, Run};
use rustix::process::{Pid, Signal, kill_process_group, set_parent_process_death_signal};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::NamedTempFile;

/// How long one process may take: 90 seconds, unless `CLWHY_TEST_SECONDS` says otherwise, times the
/// number of processes that compete for each core.
fn time_limit() -> Duration {
    let seconds = std::env::var("CLWHY_TEST_SECONDS").map_or(90.0, |it| it.parse().unwrap());
    let loads = std::fs::read_to_string("/proc/loadavg").unwrap();
    let load: f64 = loads.split(' ').next().unwrap().parse().unwrap();
    let cores = std::thread::available_parallelism().unwrap().get();
    Duration::from_secs_f64(seconds * f64::max(1.0, load / cores as f64))
}

#[derive(Debug)]
pub struct Outcome {
    /// The exit status, or the negated number of the signal that ended the process.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub trait Execute {
    /// Adds arguments that spaces part.
    fn words(&mut self, words: &str) -> &mut Self;

    /// Sets `WRONG`, which makes a program's mistake in place of its near miss.
    fn wrong(&mut self) -> &mut Self;

    fn start(&mut self) -> Job;

    /// For a command that writes `report.json` in its folder.
    #[track_caller]
    fn run(&mut self) -> Run {
        self.run_while(|_| {})
    }

    /// Like [`Self::run`], and does something to it before its input is closed.
    fn run_while(&mut self, act: impl FnOnce(&mut Job)) -> Run;

    #[track_caller]
    fn outcome(&mut self) -> Outcome {
        self.start().outcome()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    fn succeed(&mut self) -> String {
        let job = self.start();
        let (command, outcome) = (job.command.clone(), job.outcome());
        assert!(outcome.status == 0, "{command} failed: {outcome:#?}");
        outcome.stdout
    }

    /// The standard output of a command that must succeed with nothing on standard error.
    #[track_caller]
    fn answer(&mut self) -> String {
        let outcome = self.outcome();
        assert_eq!((outcome.status, &*outcome.stderr), (0, ""));
        outcome.stdout
    }

    /// The standard error of a command that clwhy must refuse before it does anything.
    #[track_caller]
    fn refusal(&mut self) -> String {
        let outcome = self.outcome();
        assert_eq!((outcome.status, &*outcome.stdout), (125, ""), "{outcome:?}");
        outcome.stderr
    }
}

impl Execute for Command {
    fn words(&mut self, words: &str) -> &mut Self {
        self.args(words.split_whitespace())
    }

    fn wrong(&mut self) -> &mut Self {
        self.env("WRONG", "1")
    }

    #[track_caller]
    fn start(&mut self) -> Job {
        // Files, since a pipe would keep its reader waiting for every process that inherits it.
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        self.stdin(Stdio::piped())
            .stdout(stdout.as_file().try_clone().unwrap())
            .stderr(stderr.as_file().try_clone().unwrap())
            .process_group(0);
        reset_signals(self);
        let command = format!("{self:?}");
        let child = self.spawn().unwrap_or_else(|error| {
            panic!("cannot run {command} ({error}): scripts/setup --tests installs it")
        });

        Job {
            command,
            child,
            stdout,
            stderr,
            deadline: Instant::now() + time_limit(),
        }
    }

    #[track_caller]
    fn run_while(&mut self, act: impl FnOnce(&mut Job)) -> Run {
        let report = self.get_current_dir().unwrap().join(REPORT);
        Run::of(self, &report, act)
    }
}

/// Ignored and blocked signals are inherited: a shell's background job ignores SIGINT, and `nohup`
/// SIGHUP.
#[allow(unsafe_code)]
fn reset_signals(command: &mut Command) {
    let reset = || {
        // SAFETY: zeros are the empty set, and the default disposition runs no code.
        unsafe {
            libc::sigprocmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut());
            for signal in 1..=libc::SIGRTMAX() {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
        // Ctrl-C does not reach a group of its own, so it must end with the tests.
        Ok(set_parent_process_death_signal(Some(Signal::TERM))?)
    };
    // SAFETY: it only makes system calls, which is safe between `fork` and `exec`.
    unsafe { command.pre_exec(reset) };
}

/// A running process. Its input stays open until it is waited for.
pub struct Job {
    command: String,
    pub child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    deadline: Instant,
}

impl Job {
    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.stdout).unwrap()).into_owned()
    }

    fn stderr(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.stderr).unwrap()).into_owned()
    }

    fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Fails as soon as the process has ended, or its time is up, with the condition unmet.
    #[track_caller]
    pub fn wait_until(&mut self, mut condition: impl FnMut(&mut Self) -> bool) {
        loop {
            let (has_ended, is_late) = (self.has_ended(), Instant::now() > self.deadline);
            if condition(self) {
                return;
            }
            assert!(
                !has_ended && !is_late,
                "{} {}:\n{}",
                self.command,
                if is_late { "hangs" } else { "ended too soon" },
                self.stderr()
            );
            std::thread::sleep(Duration::from_millis(4));
        }
    }

    /// Waits for these words on standard error.
    #[track_caller]
    pub fn wait_for(&mut self, words: &str) {
        self.wait_until(|job| job.stderr().contains(words));
    }

    /// Closes its input and waits for its end.
    #[track_caller]
    pub fn outcome(mut self) -> Outcome {
        self.child.stdin = None;
        self.wait_until(Self::has_ended);
        let status = self.child.wait().unwrap();
        Outcome {
            status: status.code().unwrap_or_else(|| -status.signal().unwrap()),
            stdout: self.stdout(),
            stderr: self.stderr(),
        }
    }
}

/// A failed test leaves nothing running.
impl Drop for Job {
    fn drop(&mut self) {
        if !self.has_ended() {
            _ = kill_process_group(self.pid(), Signal::KILL);
            _ = self.child.wait();
        }
    }
}
