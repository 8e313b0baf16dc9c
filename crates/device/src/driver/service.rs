//! Like a job, but the child process stays and takes one request after another, each a line of JSON.

use super::supervise::Stop;
use clwhy_sys::child::{exit_at_once, isolate_streams};
use clwhy_sys::signals::Exit;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// To add a kind, implement this and list it in `commands::driver_job`.
pub trait Service: Default {
    const NAME: &'static str;
    type Request: Serialize + DeserializeOwned;
    type Reply: Serialize + DeserializeOwned + Send + 'static;

    fn answer(&mut self, request: Self::Request) -> Self::Reply;
}

/// Its name, and the child's `main` for it.
pub fn service_kind<S: Service>() -> (&'static str, fn() -> anyhow::Result<()>) {
    (S::NAME, serve::<S>)
}

fn serve<S: Service>() -> anyhow::Result<()> {
    let ((input, mut output), mut service) = (isolate_streams()?, S::default());
    for line in BufReader::new(input).lines() {
        let reply = serde_json::to_string(&service.answer(serde_json::from_str(&line?)?))?;
        // A preloaded library may have left half a line there.
        output.write_all(format!("\n{reply}\n").as_bytes())?;
    }
    exit_at_once()
}

/// The parent's end. The child ends when this is dropped, or the thread that has started it.
pub struct Server<S: Service> {
    child: Child,
    replies: Receiver<S::Reply>,
}

impl<S: Service> Server<S> {
    pub fn start() -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args([super::SUBCOMMAND, S::NAME])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let (mut child, (sender, replies)) = (command.spawn()?, mpsc::channel());
        let lines = child
            .stdout
            .take()
            .into_iter()
            .flat_map(|it| BufReader::new(it).split(b'\n'));
        let mut parsed = lines
            .map_while(Result::ok)
            .filter_map(|it| serde_json::from_slice(&it).ok());
        std::thread::Builder::new()
            .spawn(move || parsed.try_for_each(|it| sender.send(it)).is_ok())?;
        Ok(Self { child, replies })
    }

    /// After an error it is of no more use. Once `gives_up` says so, the child is killed.
    pub fn ask(
        &mut self,
        request: &S::Request,
        time_limit: Duration,
        gives_up: &dyn Fn() -> bool,
    ) -> Result<S::Reply, Stop> {
        const POLL: Duration = Duration::from_millis(50);
        if let Some((input, line)) = self
            .child
            .stdin
            .as_mut()
            .zip(serde_json::to_string(request).ok())
        {
            // A child that is gone shows below.
            _ = writeln!(input, "{line}");
        }
        let start = Instant::now();
        loop {
            match self.replies.recv_timeout(POLL) {
                Ok(reply) => return Ok(reply),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(_) if start.elapsed() > time_limit => return Err(Stop::Hang(time_limit)),
                Err(_) if gives_up() => _ = self.child.kill(),
                Err(_) => {}
            }
        }
        Err(match self.child.wait().map(Exit::from) {
            Ok(Exit::Signal(signal)) => Stop::Signal(signal),
            Ok(Exit::Code(code)) => Stop::Exit(code),
            Err(_) => Stop::Exit(-1),
        })
    }
}

impl<S: Service> Drop for Server<S> {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
