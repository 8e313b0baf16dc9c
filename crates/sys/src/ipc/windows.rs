//! Named pipes. One instance listens at a time, which keeps connections in order. A pipe cannot be
//! closed halfway, so each transfer begins with its length.

use super::{LARGEST_MESSAGE, TRANSFER_TIME_LIMIT};
use crate::memory::Handle;
use crate::win32::{owned, processes, succeeded, wide};
use std::io::{self, Read, Write};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::*;
use windows_sys::Win32::System::Pipes::*;
use windows_sys::Win32::System::Threading::{CreateEventW, WaitForSingleObject};

/// In bytes, for the path of a [`Listener`].
pub const LONGEST_ADDRESS: usize = 1000;

const BUFFER_BYTES: u32 = 64 << 10;

/// Pipes lie in no folder. The last two parts of the address tell one run's from another's.
fn pipe_name(address: &Path) -> Vec<u16> {
    let [folder, file] = [address.parent(), Some(address)]
        .map(|it| it.and_then(Path::file_name).unwrap_or_default().display());
    wide(format!(r"\\.\pipe\{folder}-{file}"))
}

fn is_error(error: &io::Error, codes: &[WIN32_ERROR]) -> bool {
    (error.raw_os_error()).is_some_and(|it| codes.contains(&(it as u32)))
}

struct Pipe {
    handle: OwnedHandle,
    /// Of each operation.
    time_limit: Duration,
}

impl Pipe {
    fn new(handle: OwnedHandle) -> Self {
        let time_limit = TRANSFER_TIME_LIMIT;
        Self { handle, time_limit }
    }

    /// Returns how many bytes the operation that `begin` starts has moved.
    fn complete(&self, begin: impl FnOnce(HANDLE, *mut OVERLAPPED) -> i32) -> io::Result<usize> {
        // SAFETY: it takes no attributes and no name.
        let event = unsafe { owned(CreateEventW(null(), 1, 0, null())) }?;
        let mut state = OVERLAPPED {
            hEvent: event.as_raw_handle(),
            ..OVERLAPPED::default()
        };
        let (pipe, state, mut moved) = (self.handle.as_raw_handle(), &raw mut state, 0);
        match succeeded(begin(pipe, state)) {
            Err(error) if !is_error(&error, &[ERROR_IO_PENDING]) => return Err(error),
            _ => {}
        }
        let milliseconds = self.time_limit.as_millis().try_into().unwrap_or(u32::MAX);
        // SAFETY: the state outlives the operation, since even a cancelled one is waited for.
        unsafe {
            if WaitForSingleObject(event.as_raw_handle(), milliseconds) != WAIT_OBJECT_0 {
                CancelIoEx(pipe, state);
            }
            succeeded(GetOverlappedResult(pipe, state, &raw mut moved, 1))?;
        }
        Ok(moved as usize)
    }

    fn send(&mut self, parts: [&[u8]; 2]) -> io::Result<()> {
        let length = (parts[0].len() + parts[1].len()) as u64;
        self.write_all(&[&length.to_le_bytes(), parts[0], parts[1]].concat())
    }

    fn receive(&mut self) -> io::Result<Vec<u8>> {
        let (mut length, mut bytes) = ([0; 8], Vec::new());
        self.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length).min(LARGEST_MESSAGE);
        self.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl Read for Pipe {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        let (start, size) = (room.as_mut_ptr(), room.len().min(1 << 20) as u32);
        // SAFETY: the room is that long, and outlives the operation.
        self.complete(|pipe, state| unsafe { ReadFile(pipe, start, size, null_mut(), state) })
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (start, size) = (bytes.as_ptr(), bytes.len().min(1 << 20) as u32);
        // SAFETY: as in `read`.
        self.complete(|pipe, state| unsafe { WriteFile(pipe, start, size, null_mut(), state) })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The sender's end of a connection.
pub struct Outgoing(Pipe);

impl Outgoing {
    pub fn send(address: &Path, message: &[u8]) -> io::Result<Self> {
        let mut pipe = Pipe::new(Self::connect(&pipe_name(address))?);
        pipe.send([message, &[]])?;
        Ok(Self(pipe))
    }

    fn connect(name: &[u16]) -> io::Result<OwnedHandle> {
        const NAP_MILLISECONDS: u32 = 50;
        let (name, since) = (name.as_ptr(), Instant::now());
        let access = GENERIC_READ | GENERIC_WRITE;
        // The listener gets none of the program's rights.
        let flags = FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
        // SAFETY: the name ends with a zero.
        unsafe {
            loop {
                match owned(CreateFileW(
                    name,
                    access,
                    0,
                    null(),
                    OPEN_EXISTING,
                    flags,
                    null_mut(),
                )) {
                    // The listener may be waiting out another sender's time limit.
                    Err(error)
                        if is_error(&error, &[ERROR_PIPE_BUSY])
                            && since.elapsed() < 4 * TRANSFER_TIME_LIMIT => {}
                    result => return result,
                }
                WaitNamedPipeW(name, NAP_MILLISECONDS);
            }
        }
    }

    pub fn await_reply(mut self, time_limit: Duration) -> io::Result<(Vec<u8>, Option<Handle>)> {
        self.0.time_limit = time_limit;
        let bytes = self.0.receive()?;
        let (number, reply) = (bytes.split_first_chunk()).ok_or(io::ErrorKind::UnexpectedEof)?;
        // SAFETY: the listener has made this handle for this process, or sent 0.
        let memory = unsafe { owned(usize::from_le_bytes(*number) as HANDLE) };
        Ok((reply.into(), memory.ok().map(Handle)))
    }
}

/// Accepts connections in the order in which they were made.
pub struct Listener {
    name: Vec<u16>,
    open: Mutex<Pipe>,
}

impl Listener {
    pub fn bind(address: &Path) -> io::Result<Self> {
        let name = pipe_name(address);
        let open = Self::instance(&name, FILE_FLAG_FIRST_PIPE_INSTANCE)?.into();
        Ok(Self { name, open })
    }

    /// By the system's default, no other user may write to it.
    fn instance(name: &[u16], flags: u32) -> io::Result<Pipe> {
        // SAFETY: the name ends with a zero.
        let handle = unsafe {
            owned(CreateNamedPipeW(
                name.as_ptr(),
                PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
                PIPE_REJECT_REMOTE_CLIENTS,
                PIPE_UNLIMITED_INSTANCES,
                BUFFER_BYTES,
                BUFFER_BYTES,
                0,
                null(),
            ))
        };
        handle.map(Pipe::new)
    }

    fn accept(&self) -> io::Result<Pipe> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.time_limit = Duration::MAX;
        // SAFETY: the pipe is open, and the state outlives the operation.
        let connected = open.complete(|pipe, state| unsafe { ConnectNamedPipe(pipe, state) });
        let pipe = std::mem::replace(&mut *open, Self::instance(&self.name, 0)?);
        match connected {
            // The sender came first, and may have left its message and gone.
            Err(error) if !is_error(&error, &[ERROR_PIPE_CONNECTED, ERROR_NO_DATA]) => Err(error),
            _ => Ok(Pipe::new(pipe.handle)),
        }
    }

    /// Waits for the next message. An error concerns that message only.
    pub fn next(&self) -> io::Result<(Incoming, Vec<u8>)> {
        let (mut pipe, mut sender) = (self.accept()?, 0);
        // SAFETY: the pipe is open, and the answer has its place.
        unsafe { GetNamedPipeClientProcessId(pipe.handle.as_raw_handle(), &raw mut sender) };
        let (sender, bytes) = (sender as i32, pipe.receive()?);
        processes::keep(sender);
        Ok((Incoming { pipe, sender }, bytes))
    }
}

/// The listener's end of a connection.
pub struct Incoming {
    pipe: Pipe,
    sender: i32,
}

impl Incoming {
    /// 0 if it is not known.
    pub fn sender(&self) -> i32 {
        self.sender
    }

    pub fn reply(mut self, reply: &[u8], memory: Option<&Handle>) -> io::Result<()> {
        let number = memory.map_or(Ok(0), |it| processes::share(&it.0, self.sender))?;
        self.pipe.send([&number.to_le_bytes(), reply])
    }
}
