use super::{LARGEST_MESSAGE, TRANSFER_TIME_LIMIT};
use crate::memory::Handle;
use rustix::io::retry_on_intr;
use rustix::net::sockopt::{Timeout, set_socket_timeout, socket_peercred};
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
};
use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

/// In bytes, for the path of a [`Listener`].
pub const LONGEST_ADDRESS: usize = 107;

/// The sender's end of a connection.
pub struct Outgoing(UnixStream);

impl Outgoing {
    pub fn send(address: &Path, message: &[u8]) -> io::Result<Self> {
        let (family, kind) = (AddressFamily::UNIX, SocketType::STREAM);
        let socket = net::socket_with(family, kind, SocketFlags::CLOEXEC, None)?;
        set_socket_timeout(&socket, Timeout::Send, Some(TRANSFER_TIME_LIMIT))?;
        let address = net::SocketAddrUnix::new(address)?;
        retry_on_intr(|| net::connect(&socket, &address))?;
        let stream = UnixStream::from(socket);
        write(&stream, message, None)?;
        stream.shutdown(Shutdown::Write)?;
        Ok(Self(stream))
    }

    pub fn await_reply(mut self, time_limit: Duration) -> io::Result<(Vec<u8>, Option<Handle>)> {
        self.0.set_read_timeout(Some(time_limit))?;
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut files = RecvAncillaryBuffer::new(&mut space);
        let mut bytes = vec![0];
        let first = retry_on_intr(|| {
            let room = &mut [IoSliceMut::new(&mut bytes)];
            net::recvmsg(&self.0, room, &mut files, RecvFlags::CMSG_CLOEXEC)
        })?;
        bytes.truncate(first.bytes);
        self.0.read_to_end(&mut bytes)?;
        let file = files.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut files) => files.next(),
            _ => None,
        });
        Ok((bytes, file.map(Handle)))
    }
}

/// Never raises SIGPIPE, which would end the program.
fn write(stream: &UnixStream, mut left: &[u8], memory: Option<&Handle>) -> io::Result<()> {
    let file = memory.map(|it| it.0.as_fd());
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut files = SendAncillaryBuffer::new(&mut space);
    if file.is_some() {
        files.push(SendAncillaryMessage::ScmRights(file.as_slice()));
    }
    while !left.is_empty() {
        let piece = &[IoSlice::new(left)];
        let sent = retry_on_intr(|| net::sendmsg(stream, piece, &mut files, SendFlags::NOSIGNAL))?;
        files.clear();
        left = &left[sent..];
    }
    Ok(())
}

/// Accepts connections in the order in which they were made.
pub struct Listener(UnixListener);

impl Listener {
    pub fn bind(address: &Path) -> io::Result<Self> {
        UnixListener::bind(address).map(Self)
    }

    /// Waits for the next message. An error concerns that message only.
    pub fn next(&self) -> io::Result<(Incoming, Vec<u8>)> {
        let (stream, _) = self.0.accept()?;
        stream.set_read_timeout(Some(TRANSFER_TIME_LIMIT))?;
        stream.set_write_timeout(Some(TRANSFER_TIME_LIMIT))?;
        let mut bytes = Vec::new();
        (&stream).take(LARGEST_MESSAGE).read_to_end(&mut bytes)?;
        Ok((Incoming(stream), bytes))
    }
}

/// The listener's end of a connection.
pub struct Incoming(UnixStream);

impl Incoming {
    /// As this process's system numbers it; 0 if it has no number here.
    pub fn sender(&self) -> i32 {
        socket_peercred(&self.0).map_or(0, |peer| peer.pid.as_raw_nonzero().get())
    }

    pub fn reply(self, reply: &[u8], memory: Option<&Handle>) -> io::Result<()> {
        write(&self.0, reply, memory)
    }
}
