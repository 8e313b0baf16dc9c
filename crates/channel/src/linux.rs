//! The socket and the shared memory.
//!
//! Each message has a connection of its own. So the probe keeps no file descriptor that the program
//! could close or trip over, needs no lock, and has nothing to repair after `fork`. Connections are
//! accepted in order, which keeps each thread's messages in order.

use crate::{Message, ProcessId, Reply, SharedState};
use rustix::fs::{MemfdFlags, ftruncate, memfd_create};
use rustix::io::retry_on_intr;
use rustix::mm::{MapFlags, ProtFlags, mmap, mmap_anonymous, munmap};
use rustix::net::sockopt::{Timeout, set_socket_timeout, socket_peercred};
use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage,
};
use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::ptr::{NonNull, null_mut};
use std::time::Duration;

/// A probe talks only to the clwhy of its own release.
const PROTOCOL: &str = env!("CARGO_PKG_VERSION");
const LARGEST_MESSAGE: u64 = 1 << 29;
const TRANSFER_TIME_LIMIT: Duration = Duration::from_secs(5);

/// The probe's end.
pub struct Client {
    pub path: PathBuf,
    pub process: ProcessId,
}

impl Client {
    pub fn send(&self, message: &Message) -> io::Result<UnixStream> {
        let socket = net::socket_with(
            net::AddressFamily::UNIX,
            net::SocketType::STREAM,
            net::SocketFlags::CLOEXEC,
            None,
        )?;
        set_socket_timeout(&socket, Timeout::Send, Some(TRANSFER_TIME_LIMIT))?;
        let address = net::SocketAddrUnix::new(&self.path)?;
        retry_on_intr(|| net::connect(&socket, &address))?;
        let stream = UnixStream::from(socket);
        write(&stream, &(PROTOCOL, self.process, message), None)?;
        stream.shutdown(Shutdown::Write)?;
        Ok(stream)
    }

    pub fn ask(
        &self,
        message: &Message,
        time_limit: Duration,
    ) -> io::Result<(Reply, Option<OwnedFd>)> {
        let mut stream = self.send(message)?;
        stream.set_read_timeout(Some(time_limit))?;
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut files = RecvAncillaryBuffer::new(&mut space);
        let mut bytes = vec![0];
        let flags = net::RecvFlags::CMSG_CLOEXEC;
        let first = retry_on_intr(|| {
            net::recvmsg(
                &stream,
                &mut [IoSliceMut::new(&mut bytes)],
                &mut files,
                flags,
            )
        })?;
        bytes.truncate(first.bytes);
        stream.read_to_end(&mut bytes)?;
        let file = files.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut files) => files.next(),
            _ => None,
        });
        Ok((
            postcard::from_bytes(&bytes).map_err(io::Error::other)?,
            file,
        ))
    }
}

/// Never raises SIGPIPE, which would end the program.
fn write(
    stream: &UnixStream,
    value: &impl serde::Serialize,
    file: Option<BorrowedFd>,
) -> io::Result<()> {
    let bytes = postcard::to_stdvec(value).map_err(io::Error::other)?;
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut files = SendAncillaryBuffer::new(&mut space);
    if file.is_some() {
        files.push(SendAncillaryMessage::ScmRights(file.as_slice()));
    }
    let mut left = &bytes[..];
    while !left.is_empty() {
        let sent = retry_on_intr(|| {
            net::sendmsg(
                stream,
                &[IoSlice::new(left)],
                &mut files,
                net::SendFlags::NOSIGNAL,
            )
        })?;
        files.clear();
        left = &left[sent..];
    }
    Ok(())
}

/// The clwhy process's end.
pub struct Listener(UnixListener);

/// A message, and the way back to its sender.
pub struct Request {
    pub process: ProcessId,
    /// The sender, as this process's system numbers it.
    pub pid: i32,
    stream: UnixStream,
}

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        UnixListener::bind(path).map(Self)
    }

    /// Waits for the next message. An error concerns that message only.
    pub fn next(&self) -> io::Result<(Request, Message)> {
        let (stream, _) = self.0.accept()?;
        stream.set_read_timeout(Some(TRANSFER_TIME_LIMIT))?;
        stream.set_write_timeout(Some(TRANSFER_TIME_LIMIT))?;
        let mut bytes = Vec::new();
        (&stream).take(LARGEST_MESSAGE).read_to_end(&mut bytes)?;
        let (protocol, rest): (&str, _) =
            postcard::take_from_bytes(&bytes).map_err(io::Error::other)?;
        if protocol != PROTOCOL {
            return Err(io::Error::other(format!(
                "a probe of clwhy {protocol} is loaded"
            )));
        }
        let (process, message) = postcard::from_bytes(rest).map_err(io::Error::other)?;
        let pid = socket_peercred(&stream).map_or(0, |peer| peer.pid.as_raw_nonzero().get());
        Ok((
            Request {
                process,
                pid,
                stream,
            },
            message,
        ))
    }
}

impl Request {
    /// A sender that has gone needs no reply.
    pub fn reply(self, reply: &Reply, file: Option<BorrowedFd>) {
        let _ = write(&self.stream, reply, file);
    }
}

/// A mapped `T`. Only the pages that are written to take memory.
pub struct Shared<T: Atomics>(NonNull<T>);

pub type MappedState = Shared<SharedState>;

/// # Safety
/// The type must be all atomic integers, which take any bits and any concurrent writes.
#[allow(unsafe_code)]
pub unsafe trait Atomics {}

// SAFETY: every field of the shared state is an atomic word.
#[allow(unsafe_code)]
unsafe impl Atomics for SharedState {}

const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

#[allow(unsafe_code)]
impl<T: Atomics> Shared<T> {
    /// A new one, and the file through which another process can map it.
    pub fn create() -> io::Result<(Self, OwnedFd)> {
        let file = memfd_create("clwhy", MemfdFlags::CLOEXEC)?;
        let limit = rustix::process::getrlimit(rustix::process::Resource::Fsize).current;
        if limit.is_none_or(|it| it >= size_of::<T>() as u64) {
            ftruncate(&file, size_of::<T>() as u64)?;
            return Ok((Self::map(file.as_fd())?, file));
        }
        // `ulimit -f` bounds a file in memory too, but no System V segment. The file then names one.
        // SAFETY: the segment is new. Linux keeps a removed one, open to others, while it is mapped.
        let (id, shared) = unsafe {
            let id = libc::shmget(libc::IPC_PRIVATE, size_of::<T>(), 0o600);
            let shared = Self::attach(id);
            libc::shmctl(id, libc::IPC_RMID, null_mut());
            (id, shared?)
        };
        rustix::io::write(&file, &id.to_ne_bytes())?;
        Ok((shared, file))
    }

    fn attach(id: i32) -> io::Result<Self> {
        // SAFETY: zeros are a valid record, and a new mapping disturbs no other memory.
        unsafe {
            let mut facts: libc::shmid_ds = std::mem::zeroed();
            if libc::shmctl(id, libc::IPC_STAT, &raw mut facts) != 0
                || facts.shm_segsz != size_of::<T>()
            {
                return Err(io::ErrorKind::InvalidData.into());
            }
            match libc::shmat(id, std::ptr::null(), 0) {
                libc::MAP_FAILED => Err(io::Error::last_os_error()),
                start => Self::at(start),
            }
        }
    }

    pub fn map(file: BorrowedFd) -> io::Result<Self> {
        if rustix::fs::fstat(file)?.st_size != size_of::<T>() as i64 {
            let mut id = [0; 4];
            return match rustix::io::pread(file, &mut id, 0)? {
                4 => Self::attach(i32::from_ne_bytes(id)),
                _ => Err(io::ErrorKind::InvalidData.into()),
            };
        }
        // SAFETY: a new mapping, at an address of the system's choice, disturbs no other memory.
        Self::at(unsafe {
            mmap(
                null_mut(),
                size_of::<T>(),
                READ_WRITE,
                MapFlags::SHARED,
                file,
                0,
            )
        }?)
    }

    /// One that no other process sees.
    pub fn private() -> io::Result<Self> {
        // SAFETY: as in `map`.
        Self::at(unsafe {
            mmap_anonymous(null_mut(), size_of::<T>(), READ_WRITE, MapFlags::PRIVATE)
        }?)
    }

    fn at(start: *mut std::ffi::c_void) -> io::Result<Self> {
        NonNull::new(start.cast())
            .map(Self)
            .ok_or_else(|| io::ErrorKind::OutOfMemory.into())
    }
}

#[allow(unsafe_code)]
impl<T: Atomics> std::ops::Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the mapping has the type's size and outlives the borrow, and the type is all atomics.
        unsafe { self.0.as_ref() }
    }
}

#[allow(unsafe_code)]
impl<T: Atomics> Drop for Shared<T> {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `self` made, and no borrow of it is left.
        let _ = unsafe { munmap(self.0.as_ptr().cast(), size_of::<T>()) };
    }
}

// SAFETY: it only hands out shared references to atomics.
#[allow(unsafe_code)]
unsafe impl<T: Atomics> Send for Shared<T> {}
// SAFETY: as for `Send`.
#[allow(unsafe_code)]
unsafe impl<T: Atomics> Sync for Shared<T> {}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    #[test]
    fn a_reply_brings_memory_that_both_ends_share() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("socket");
        let listener = Listener::bind(&path).unwrap();
        let client = Client {
            path,
            process: ProcessId(7),
        };
        let probe = std::thread::spawn(move || {
            let (_, file) = client.ask(&Message::Hello, TRANSFER_TIME_LIMIT).unwrap();
            MappedState::map(file.unwrap().as_fd()).unwrap().note_loss();
        });
        let (request, _) = listener.next().unwrap();
        assert_eq!(
            (request.process, request.pid as u32),
            (ProcessId(7), std::process::id())
        );
        let (shared, file) = MappedState::create().unwrap();
        request.reply(&Reply::Shown, Some(file.as_fd()));
        probe.join().unwrap();
        assert_eq!(shared.losses(), 1);
    }

    #[test]
    fn a_broken_message_does_not_hold_up_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("socket");
        let listener = Listener::bind(&path).unwrap();
        UnixStream::connect(&path)
            .unwrap()
            .write_all(b"\x030.0")
            .unwrap();
        Client {
            path,
            process: ProcessId(1),
        }
        .send(&Message::Hello)
        .unwrap();
        assert_eq!(
            listener.next().err().unwrap().to_string(),
            "a probe of clwhy 0.0 is loaded"
        );
        assert!(matches!(listener.next(), Ok((_, Message::Hello))));
    }
}
