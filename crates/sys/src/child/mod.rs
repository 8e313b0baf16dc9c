//! Runs a child process within a time limit, and leaves no process behind.

#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

pub use system::{ESSENTIAL_VARIABLES, exit_at_once, isolate_streams};

use process_wrap::std::ChildWrapper;
use std::fs::File;
use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(2);
/// A process that is stuck inside a kernel driver outlives its kill, and a daemon that has left
/// the group may hold the streams open.
const PATIENCE_AFTER_KILL: Duration = Duration::from_secs(2);

/// A command to run in a process group of its own, which the terminal's signals do not reach.
pub struct Child<'a> {
    command: Command,
    time_limit: Duration,
    input: Vec<u8>,
    stop: Option<&'a AtomicBool>,
    grace: Duration,
    address_space: Option<u64>,
}

#[derive(Debug, Default)]
pub struct Streams {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// What a watcher wants, having seen more output.
pub enum Next {
    Continue,
    /// Start the time limit afresh.
    Renew,
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    /// By the flag or by the watcher.
    Stopped,
}

impl<'a> Child<'a> {
    /// Its standard input is empty unless one is given.
    pub fn new(mut command: Command, time_limit: Duration) -> Self {
        command.stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Self {
            command,
            time_limit,
            input: Vec::new(),
            stop: None,
            grace: Duration::ZERO,
            address_space: None,
        }
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.command.stdin(Stdio::piped());
        self.input = bytes.into();
        self
    }

    pub fn input_file(mut self, file: File) -> Self {
        self.command.stdin(file);
        self
    }

    /// Ends it as soon as the flag is set.
    pub fn stop_on(mut self, flag: &'a AtomicBool) -> Self {
        self.stop = Some(flag);
        self
    }

    /// Before it is killed, it is asked to end and given this long.
    pub fn grace(mut self, grace: Duration) -> Self {
        self.grace = grace;
        self
    }

    /// Limits its processor time too, so that it ends even if clwhy is no longer there to end it.
    pub fn confine(mut self, address_space: u64) -> Self {
        self.address_space = Some(address_space);
        self
    }

    pub fn run(self) -> io::Result<(Ending, Streams)> {
        self.watch(|_| Next::Continue)
    }

    /// Shows `watcher` the output whenever there is more. What it leaves there is returned.
    pub fn watch(self, watcher: impl FnMut(&mut Streams) -> Next) -> io::Result<(Ending, Streams)> {
        let confinement = self.address_space.map(|bytes| (bytes, self.time_limit));
        let mut group = system::spawn_group(self.command, confinement)?;
        if let Some(mut stdin) = group.stdin().take() {
            // A child that stops reading has failed, and says why.
            thread::spawn(move || stdin.write_all(&self.input));
        }
        let (sender, pieces) = mpsc::sync_channel(16);
        forward(group.stdout().take(), |it| &mut it.stdout, sender.clone());
        forward(group.stderr().take(), |it| &mut it.stderr, sender);
        let mut running = Running {
            group,
            pieces,
            watcher,
            streams: Streams::default(),
        };
        let ending = running.wait(self.time_limit, self.stop);
        if !matches!(ending, Ok(Ending::Exited(_))) && !self.grace.is_zero() {
            system::ask_to_end(running.group.id());
            let _ = running.wait(self.grace, None);
        }
        let streams = running.kill();
        Ok((ending?, streams))
    }
}

type Stream = fn(&mut Streams) -> &mut Vec<u8>;
type Piece = (Stream, Vec<u8>);

fn forward(pipe: Option<impl Read + Send + 'static>, stream: Stream, to: SyncSender<Piece>) {
    let mut pipe = pipe.expect("it is piped");
    thread::spawn(move || {
        let mut room = vec![0; 64 << 10];
        loop {
            match pipe.read(&mut room) {
                Ok(size @ 1..) if to.send((stream, room[..size].to_vec())).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
    });
}

struct Running<W> {
    group: Box<dyn ChildWrapper>,
    pieces: Receiver<Piece>,
    watcher: W,
    streams: Streams,
}

impl<W: FnMut(&mut Streams) -> Next> Running<W> {
    /// Of the child alone: the group's own wait loses it where orphans come to clwhy, as process 1.
    fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.group.inner_mut().try_wait()
    }

    fn receive(&mut self, time_limit: Duration) -> Result<Next, RecvTimeoutError> {
        let (stream, bytes) = self.pieces.recv_timeout(time_limit)?;
        stream(&mut self.streams).extend(bytes);
        Ok((self.watcher)(&mut self.streams))
    }

    fn wait(&mut self, time_limit: Duration, stop: Option<&AtomicBool>) -> io::Result<Ending> {
        let (mut since, mut nap) = (Instant::now(), TICK / 32);
        loop {
            if let Some(status) = self.status()? {
                return Ok(Ending::Exited(status));
            }
            match self.receive(TICK) {
                Ok(Next::Stop) => return Ok(Ending::Stopped),
                Ok(Next::Renew) => since = Instant::now(),
                Ok(Next::Continue) | Err(RecvTimeoutError::Timeout) => {}
                // The streams close just before the exit, as a rule.
                Err(RecvTimeoutError::Disconnected) => {
                    thread::sleep(nap);
                    nap = TICK.min(nap * 2);
                }
            }
            if stop.is_some_and(|it| it.load(Relaxed)) {
                return Ok(Ending::Stopped);
            }
            if since.elapsed() > time_limit {
                return Ok(Ending::TimedOut);
            }
        }
    }

    /// Ends the child and whatever it started, and takes the rest of the output.
    fn kill(mut self) -> Streams {
        let _ = self.group.start_kill();
        let _ = self.group.inner_mut().start_kill();
        let since = Instant::now();
        let left = || PATIENCE_AFTER_KILL.checked_sub(since.elapsed());
        while left().is_some_and(|left| self.receive(left).is_ok()) {}
        while matches!(self.status(), Ok(None)) && left().is_some() {
            thread::sleep(TICK);
        }
        self.streams
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const AMPLE: Duration = Duration::from_secs(60);

    fn shell(script: &str, time_limit: Duration) -> Child<'static> {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        Child::new(command, time_limit)
    }

    #[test]
    fn input_larger_than_a_pipe_comes_back_whole() {
        let input = vec![b'x'; 1 << 20];
        let child = shell("cat; echo done >&2; exit 3", AMPLE).input(input.clone());
        let (ending, streams) = child.run().unwrap();
        assert!(matches!(ending, Ending::Exited(it) if it.code() == Some(3)));
        assert!(streams.stdout == input && streams.stderr == b"done\n");
    }

    #[test]
    fn what_a_child_leaves_running_is_ended() {
        let (_, streams) = shell("sleep 600 & echo $!", AMPLE).run().unwrap();
        let pid = String::from_utf8(streams.stdout).unwrap();
        let since = Instant::now();
        while crate::process::is_alive(pid.trim().parse().unwrap()) {
            assert!(since.elapsed() < AMPLE);
            thread::sleep(TICK);
        }
    }

    #[test]
    fn a_child_that_never_stops_writing_runs_out_of_time() {
        let discard = |streams: &mut Streams| {
            streams.stdout.clear();
            Next::Continue
        };
        let (ending, _) = shell("yes", 10 * TICK).watch(discard).unwrap();
        assert_eq!(ending, Ending::TimedOut);
    }

    #[test]
    fn a_child_with_a_grace_has_its_last_word() {
        let script = "trap 'echo bye; exit' TERM; sleep 600 & echo ready; wait";
        let stop = AtomicBool::new(false);
        let child = shell(script, AMPLE).grace(AMPLE).stop_on(&stop);
        let watcher = |_: &mut Streams| {
            stop.store(true, Relaxed);
            Next::Continue
        };
        let (ending, streams) = child.watch(watcher).unwrap();
        assert_eq!(ending, Ending::Stopped);
        assert_eq!(streams.stdout, b"ready\nbye\n");
    }
}
