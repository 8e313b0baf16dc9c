//! The parent's end of running a job: start it, listen, and leave no process behind.

use super::Job;
use super::child::{Message, Order};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use std::ffi::OsString;
use std::fmt;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

/// How much of what a driver prints is kept, from the end.
const PRINTED_BYTES: usize = 16 << 10;
const TICK: Duration = Duration::from_millis(5);

/// What a job runs under. The default is this process's own circumstances.
#[derive(Clone, Debug)]
pub struct Conditions {
    /// For each step, not for the whole job.
    pub time_limit: Duration,
    /// In place of this process's environment.
    pub environment: Option<Vec<(OsString, OsString)>>,
    /// Variables to set on top of that, or with None to remove.
    pub changes: Vec<(OsString, Option<OsString>)>,
    /// The soft `RLIMIT_AS`, as far as the hard limit allows.
    pub address_space_limit: Option<u64>,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            time_limit: Duration::from_secs(20),
            environment: None,
            changes: Vec::new(),
            address_space_limit: None,
        }
    }
}

#[derive(Debug)]
pub struct Outcome<E> {
    /// All that the job sent, however it ended.
    pub events: Vec<E>,
    /// None if it ran to its end.
    pub stop: Option<Stop>,
    /// The last step that it named.
    pub step: String,
    /// The end of its standard output and error. It is a driver's text: make it safe to print.
    pub printed: String,
}

/// How a job was cut short. It displays as a verb: `crashed with SIGSEGV`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Signal(i32),
    Exit(i32),
    Hang(Duration),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match *self {
            Self::Exit(status) => return write!(f, "ended the process with exit status {status}"),
            Self::Hang(limit) => return write!(f, "hung (no answer in {} s)", limit.as_secs()),
            Self::Signal(libc::SIGKILL) => return write!(f, "was killed by SIGKILL"),
            Self::Signal(libc::SIGSEGV) => "SIGSEGV",
            Self::Signal(libc::SIGABRT) => "SIGABRT",
            Self::Signal(libc::SIGBUS) => "SIGBUS",
            Self::Signal(libc::SIGILL) => "SIGILL",
            Self::Signal(libc::SIGFPE) => "SIGFPE",
            Self::Signal(libc::SIGTRAP) => "SIGTRAP",
            Self::Signal(libc::SIGSYS) => "SIGSYS",
            Self::Signal(libc::SIGTERM) => "SIGTERM",
            Self::Signal(libc::SIGXCPU) => "SIGXCPU",
            Self::Signal(libc::SIGXFSZ) => "SIGXFSZ",
            Self::Signal(number) => return write!(f, "crashed with signal {number}"),
        };
        write!(f, "crashed with {name}")
    }
}

/// Runs `job` in a child process and waits for it. Several threads may do so at once.
///
/// An error means that the child could not be started, never that a driver misbehaved.
pub fn run<J: Job>(job: &J, conditions: &Conditions) -> io::Result<Outcome<J::Event>> {
    let (mut socket, their_socket) = UnixStream::pair()?;
    let (printing, their_printing) = io::pipe()?;
    let mut group = Group(
        command(J::NAME, conditions)?
            .stdin(OwnedFd::from(their_socket))
            .stdout(their_printing.try_clone()?)
            .stderr(their_printing)
            .spawn()?,
    );
    let order = Order {
        job,
        address_space_limit: conditions.address_space_limit,
    };
    // A child that dies before it reads this is reported below, like any other.
    let _ = socket.write_all((serde_json::to_string(&order)? + "\n").as_bytes());

    let mut messages = Stream::new(socket.into())?;
    let mut printing = Stream::new(printing.into())?;
    let (mut events, mut step, mut done) = (Vec::new(), "starting".to_owned(), false);
    let mut step_began = Instant::now();
    let hung = loop {
        let exited = group.leader_has_exited();
        let more = messages.take_some() | printing.take_some();
        printing.keep_last(PRINTED_BYTES);
        for line in messages.take_lines().split(|&byte| byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(Message::Step(next)) => (step, step_began) = (next, Instant::now()),
                Ok(Message::Event(event)) => events.push(event),
                Ok(Message::Done) => done = true,
                Err(_) => {}
            }
        }
        let late = step_began.elapsed() > conditions.time_limit;
        if late || (exited && !more) {
            break !exited;
        }
        if exited {
            group.kill();
        } else if !more {
            wait_for_any([&messages, &printing]);
        }
    };
    let stop = match group.end() {
        Some(status) if !hung => match (status.signal(), status.code().unwrap_or(0)) {
            (Some(signal), _) => Some(Stop::Signal(signal)),
            (None, 0) if done => None,
            (None, code) => Some(Stop::Exit(code)),
        },
        _ => Some(Stop::Hang(conditions.time_limit)),
    };
    let printed = String::from_utf8_lossy(&printing.bytes).trim().to_owned();
    Ok(Outcome {
        events,
        stop,
        step,
        printed,
    })
}

fn command(job: &str, conditions: &Conditions) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([super::SUBCOMMAND, job]).process_group(0);
    if let Some(environment) = &conditions.environment {
        command.env_clear().envs(environment.iter().cloned());
    }
    for (name, value) in &conditions.changes {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    Ok(command)
}

/// The child and whatever its driver started.
struct Group(Child);

impl Group {
    /// Leaves it unreaped, so that the group's number cannot pass to another.
    fn leader_has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let state = waitid(WaitId::Pid(Pid::from_child(&self.0)), options);
        !matches!(state, Ok(None) | Err(rustix::io::Errno::INTR))
    }

    fn kill(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.kill();
    }

    /// None for a process stuck inside a kernel driver, which not even SIGKILL ends.
    fn end(mut self) -> Option<ExitStatus> {
        self.kill();
        let give_up = Instant::now() + Duration::from_secs(3);
        while !self.leader_has_exited() && Instant::now() < give_up {
            std::thread::sleep(TICK);
        }
        self.0.try_wait().ok().flatten()
    }
}

struct Stream {
    /// None once the other end is closed.
    source: Option<OwnedFd>,
    bytes: Vec<u8>,
}

impl Stream {
    fn new(source: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&source, true)?;
        Ok(Self {
            source: Some(source),
            bytes: Vec::new(),
        })
    }

    /// Whether anything had arrived.
    fn take_some(&mut self) -> bool {
        let Some(source) = &self.source else {
            return false;
        };
        let mut piece = [0; 1 << 16];
        match rustix::io::read(source, &mut piece) {
            Ok(size) if size > 0 => {
                self.bytes.extend_from_slice(&piece[..size]);
                return true;
            }
            Err(rustix::io::Errno::AGAIN | rustix::io::Errno::INTR) => {}
            _ => self.source = None,
        }
        false
    }

    fn take_lines(&mut self) -> Vec<u8> {
        let last_end = self.bytes.iter().rposition(|&byte| byte == b'\n');
        let whole = last_end.map_or(0, |end| end + 1);
        self.bytes.drain(..whole).collect()
    }

    fn keep_last(&mut self, size: usize) {
        self.bytes.drain(..self.bytes.len().saturating_sub(size));
    }
}

/// Returns after a tick at the latest: a process that the driver started may hold the streams open.
fn wait_for_any(streams: [&Stream; 2]) {
    let open = streams.iter().filter_map(|stream| stream.source.as_ref());
    let mut watched: Vec<_> = open.map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
    let _ = poll(&mut watched, Timespec::try_from(TICK).ok().as_ref());
}
