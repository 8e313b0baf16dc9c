//! How a message and its reply travel.
//!
//! Each message has a connection of its own. So the probe keeps no file descriptor that the program
//! could close or trip over, needs no lock, and has nothing to repair after `fork`. Connections are
//! accepted in order, which keeps each thread's messages in order.

use crate::{Message, ProcessId, Reply};
use clwhy_sys::ipc::{self, Incoming, Outgoing};
use clwhy_sys::memory::Handle;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A probe talks only to the clwhy of its own release.
const PROTOCOL: &str = env!("CARGO_PKG_VERSION");

/// The probe's end.
pub struct Client {
    pub path: PathBuf,
    pub process: ProcessId,
}

impl Client {
    pub fn send(&self, message: &Message) -> io::Result<Outgoing> {
        let bytes = postcard::to_stdvec(&(PROTOCOL, self.process, message));
        Outgoing::send(&self.path, &bytes.map_err(io::Error::other)?)
    }

    pub fn ask(
        &self,
        message: &Message,
        time_limit: Duration,
    ) -> io::Result<(Reply, Option<Handle>)> {
        let (bytes, memory) = self.send(message)?.await_reply(time_limit)?;
        let reply = postcard::from_bytes(&bytes).map_err(io::Error::other)?;
        Ok((reply, memory))
    }
}

/// The clwhy process's end.
pub struct Listener(ipc::Listener);

/// The way back to a message's sender.
pub struct Request {
    pub process: ProcessId,
    /// The sender, as this process's system numbers it.
    pub pid: i32,
    connection: Incoming,
}

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        ipc::Listener::bind(path).map(Self)
    }

    /// Waits for the next message. An error concerns that message only.
    pub fn next(&self) -> io::Result<(Request, Message)> {
        let (connection, bytes) = self.0.next()?;
        let (protocol, rest): (&str, _) =
            postcard::take_from_bytes(&bytes).map_err(io::Error::other)?;
        if protocol != PROTOCOL {
            let reason = format!("a probe of clwhy {protocol} is loaded");
            return Err(io::Error::other(reason));
        }
        let (process, message) = postcard::from_bytes(rest).map_err(io::Error::other)?;
        let request = Request {
            process,
            pid: connection.sender(),
            connection,
        };
        Ok((request, message))
    }
}

impl Request {
    /// A sender that has gone needs no reply.
    pub fn reply(self, reply: &Reply, memory: Option<&Handle>) {
        if let Ok(bytes) = postcard::to_stdvec(reply) {
            let _ = self.connection.reply(&bytes, memory);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MappedState;

    fn ends() -> (tempfile::TempDir, Listener, Client) {
        let folder = tempfile::tempdir().unwrap();
        let (path, process) = (folder.path().join("socket"), ProcessId(7));
        let listener = Listener::bind(&path).unwrap();
        (folder, listener, Client { path, process })
    }

    #[test]
    fn a_reply_brings_memory_that_both_ends_share() {
        let (_folder, listener, client) = ends();
        let probe = std::thread::spawn(move || {
            let reply = client.ask(&Message::Hello, Duration::from_secs(60));
            let file = reply.unwrap().1.unwrap();
            MappedState::map(&file).unwrap().note_loss();
        });
        let (request, _) = listener.next().unwrap();
        assert_eq!(request.process, ProcessId(7));
        assert_eq!(request.pid as u32, std::process::id());
        let (shared, file) = MappedState::create().unwrap();
        request.reply(&Reply::Shown, Some(&file));
        probe.join().unwrap();
        assert_eq!(shared.losses(), 1);
    }

    #[test]
    fn a_broken_message_does_not_hold_up_the_next() {
        let (_folder, listener, client) = ends();
        Outgoing::send(&client.path, b"\x030.0").unwrap();
        client.send(&Message::Hello).unwrap();
        let error = listener.next().err().unwrap();
        assert_eq!(error.to_string(), "a probe of clwhy 0.0 is loaded");
        assert!(matches!(listener.next(), Ok((_, Message::Hello))));
    }
}
