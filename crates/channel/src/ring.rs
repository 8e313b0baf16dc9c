//! Bytes on their way from one writer in the program to the clwhy process.
//!
//! The reader comes by on its own, and sooner if it is nudged. A writer whose ring is full waits,
//! so nothing is lost and memory is bounded.

use crate::{Client, Listener, Message, ProcessId, Reply};
use clwhy_sys::memory::{Atomics, Shared};
use std::io::ErrorKind::{ConnectionRefused, NotFound};
use std::path::Path;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::time::Duration;

pub const SIZE: usize = 1 << 20;
/// The most that may be written after one [`Writer::make_room`].
pub const LARGEST_PIECE: usize = 1 << 16;
const NUDGE_AT: u64 = SIZE as u64 / 4;
/// The sender of a nudge, which wants no ring.
const NOBODY: ProcessId = ProcessId(0);

#[repr(C)]
struct Ring {
    bytes: [AtomicU8; SIZE],
    written: AtomicU64,
    taken: AtomicU64,
    closed: AtomicU8,
}

// SAFETY: all its fields are atomic integers.
#[allow(unsafe_code)]
unsafe impl Atomics for Ring {}

pub struct Writer {
    ring: Shared<Ring>,
    client: Client,
    written: u64,
    /// Up to here a piece may begin without a look at the reader.
    limit: u64,
    is_abandoned: bool,
}

/// Bytes that the reader will see all at once.
pub struct Piece<'a> {
    ring: &'a Ring,
    at: u64,
}

impl Piece<'_> {
    #[inline(always)]
    pub fn put(&mut self, byte: u8) {
        self.ring.bytes[self.at as usize % SIZE].store(byte, Relaxed);
        self.at += 1;
    }
}

impl Writer {
    /// `process` is any number but 0 that no other process of the run has.
    pub fn open(socket: &Path, process: ProcessId) -> Option<Self> {
        let path = socket.into();
        let mut client = Client { path, process };
        let (_, file) = client.ask(&Message::Hello, Duration::from_secs(10)).ok()?;
        client.process = NOBODY;
        Some(Self {
            ring: Shared::map(&file?).ok()?,
            client,
            written: 0,
            limit: 0,
            is_abandoned: false,
        })
    }

    /// Whether [`Self::make_room`] has nothing to do.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.written < self.limit
    }

    /// False once nobody reads the ring.
    #[cold]
    pub fn make_room(&mut self) -> bool {
        const NAP: Duration = Duration::from_micros(100);
        const NAPS_BETWEEN_NUDGES: u64 = 10_000;
        let mut naps = 0;
        while self.ring.closed.load(Relaxed) == 0 && !self.is_abandoned {
            let taken = self.ring.taken.load(Acquire);
            if self.written.wrapping_sub(taken) >= NUDGE_AT && naps % NAPS_BETWEEN_NUDGES == 0 {
                let error = self.client.send(&Message::Hello).err();
                let is_gone =
                    error.is_some_and(|it| matches!(it.kind(), ConnectionRefused | NotFound));
                // A program that has changed its root cannot nudge, and is read all the same.
                self.is_abandoned = is_gone && naps > 0;
            }
            let end = taken.saturating_add((SIZE - LARGEST_PIECE) as u64);
            if self.written < end {
                self.limit = end.min(self.written + NUDGE_AT);
                return true;
            }
            std::thread::sleep(NAP);
            naps += 1;
        }
        false
    }

    /// There must be room.
    #[inline(always)]
    pub fn write(&mut self, fill: impl FnOnce(&mut Piece)) {
        let (ring, at) = (&*self.ring, self.written);
        let mut piece = Piece { ring, at };
        fill(&mut piece);
        debug_assert!(at < self.limit && piece.at - at <= LARGEST_PIECE as u64);
        self.written = piece.at;
        ring.written.store(piece.at, Release);
    }
}

/// Dropping it lets the writer go on without a reader.
pub struct Reader {
    ring: Shared<Ring>,
    taken: u64,
    pub process: ProcessId,
    pub pid: i32,
}

impl Reader {
    /// Waits for a writer. The result is None for a nudge, or for a request that could not be met.
    /// `keep` has the ring before its writer does.
    pub fn accept(listener: &Listener, keep: impl FnOnce(Option<Self>)) {
        let request = listener.next().ok().map(|(request, _)| request);
        let request = request.filter(|it| it.process != NOBODY);
        let Some((request, (ring, file))) =
            request.and_then(|it| Some((it, Shared::create().ok()?)))
        else {
            return keep(None);
        };
        keep(Some(Self {
            ring,
            taken: 0,
            process: request.process,
            pid: request.pid,
        }));
        request.reply(&Reply::Shown, Some(&file));
    }

    /// All whole pieces that are new.
    pub fn take(&mut self) -> Vec<u8> {
        let length = self.ring.written.load(Acquire).wrapping_sub(self.taken);
        // Only a wild pointer of the program's makes it longer.
        if length == 0 || length > SIZE as u64 {
            return Vec::new();
        }
        let (before, after) = self.ring.bytes.split_at(self.taken as usize % SIZE);
        let mut bytes = Vec::with_capacity(length as usize);
        for part in [after, before] {
            let part = &part[..part.len().min(length as usize - bytes.len())];
            bytes.extend(part.iter().map(|byte| byte.load(Relaxed)));
        }
        self.taken += length;
        self.ring.taken.store(self.taken, Release);
        bytes
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.ring.closed.store(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pair(folder: &Path) -> (Writer, Reader, Listener) {
        let socket = folder.join("socket");
        let listener = Listener::bind(&socket).unwrap();
        let writer = std::thread::spawn(move || Writer::open(&socket, ProcessId(5)));
        let mut reader = None;
        Reader::accept(&listener, |it| reader = it);
        (writer.join().unwrap().unwrap(), reader.unwrap(), listener)
    }

    /// The number of pieces that were written.
    fn write_pieces(writer: &mut Writer, pieces: usize) -> usize {
        let mut write = |number: &usize| {
            let has_room = writer.has_room() || writer.make_room();
            let fill = |piece: &mut Piece| (0..1000).for_each(|_| piece.put(*number as u8));
            has_room.then(|| writer.write(fill)).is_some()
        };
        (0..pieces).take_while(&mut write).count()
    }

    #[test]
    fn a_writer_waits_for_its_reader_and_nothing_is_lost() {
        let folder = tempfile::tempdir().unwrap();
        let (mut writer, mut reader, _listener) = pair(folder.path());
        let writing = std::thread::spawn(move || write_pieces(&mut writer, 2500));
        let mut bytes = Vec::new();
        while bytes.len() < 2_500_000 {
            bytes.extend(reader.take());
            std::thread::yield_now();
        }
        assert_eq!(writing.join().unwrap(), 2500);
        let mut pieces = (0..).zip(bytes.chunks(1000));
        assert!(pieces.all(|(number, it)| it == [number as u8; 1000]));
    }

    #[test]
    fn a_writer_goes_on_when_its_reader_has_closed_the_ring_or_was_killed() {
        let folder = tempfile::tempdir().unwrap();
        let (mut writer, reader, _) = pair(folder.path());
        drop(reader);
        assert_eq!(write_pieces(&mut writer, 2500), 0);

        let folder = tempfile::tempdir().unwrap();
        let (mut writer, _never_read, listener) = pair(folder.path());
        drop(listener);
        assert_eq!(write_pieces(&mut writer, 2500), 984);
    }
}
