//! The way of windows to a device and back.
//!
//! A lane has a thread and an in-order queue. Overlap comes from running several: while one uploads,
//! others compute and download. A lane that stages has two slots, so that its thread copies one window
//! while the device has the other.

use crate::arg::Access;
use crate::cl::{Batch, Buffer, Pinned, Queue};
use crate::error::Result;
use crate::memory::{Committed, pinned_set};
use crate::raw::RawSlice;
use crate::window::Window;
use std::collections::VecDeque;
use std::ops::Range;
use std::ptr::copy_nonoverlapping;
use std::sync::Arc;

type Slices = [(RawSlice, Access)];

pub struct Lane {
    slots: Vec<Slot>,
    pub queue: Arc<Queue>,
}

/// Room for one window of each slice.
struct Slot {
    buffers: Vec<Committed>,
    /// Empty if the caller's memory is transferred directly.
    staging: Vec<Pinned>,
}

/// What one slice transfers for a window.
struct Part<'a> {
    buffer: &'a Buffer,
    /// In the buffer.
    bytes: Range<usize>,
    host: *mut u8,
    staged: Option<*mut u8>,
}

/// A window whose commands are enqueued.
struct Flight<'a> {
    batch: Batch<'a>,
    slot: &'a Slot,
    window: Window,
}

impl Lane {
    pub fn new(beside: &Queue, len: usize, sizes: &[usize], is_staged: bool) -> Result<Self> {
        let queue = Arc::new(beside.sibling()?);
        let slot = |_| {
            let staged_sizes = if is_staged { sizes } else { &[] };
            Ok(Slot {
                buffers: Committed::set(&queue, len, sizes)?,
                staging: pinned_set(&queue, len, staged_sizes)?,
            })
        };
        let count = if is_staged { 2 } else { 1 };
        let slots = (0..count).map(slot).collect::<Result<_>>()?;
        Ok(Self { slots, queue })
    }

    /// Uploads each window, lets `compute` enqueue its work, and downloads the elements that are kept.
    ///
    /// # Safety
    /// The lane must be for these slices and hold each window, and no other thread may be using it. The
    /// slices must be valid, and nothing else may touch the kept elements of those that are written.
    pub unsafe fn process(
        &self,
        slices: &Slices,
        windows: impl Iterator<Item = Window>,
        compute: impl Fn(&mut Batch, &Window, &[Committed]) -> Result<()>,
    ) -> Result<()> {
        let mut flights = VecDeque::new();
        for (window, slot) in windows.zip(self.slots.iter().cycle()) {
            let batch = Batch::new(&self.queue);
            let mut flight = Flight {
                batch,
                slot,
                window,
            };
            // SAFETY: as the caller promises, and the slot's last flight has landed.
            unsafe {
                flight.upload(slices)?;
                compute(&mut flight.batch, &flight.window, &slot.buffers)?;
                flight.download(slices)?;
                self.queue.flush()?;
                flights.push_back(flight);
                if flights.len() == self.slots.len()
                    && let Some(oldest) = flights.pop_front()
                {
                    oldest.land(slices)?;
                }
            }
        }
        // SAFETY: as the caller promises.
        flights
            .into_iter()
            .try_for_each(|flight| unsafe { flight.land(slices) })
    }
}

/// Each step asks what `Lane::process` does, and that no other flight has the slot. A direct transfer
/// blocks, so that no failure leaves the driver with the caller's memory.
impl Flight<'_> {
    unsafe fn upload(&mut self, slices: &Slices) -> Result<()> {
        for part in self.slot.parts(slices, &self.window, Access::Write) {
            let (from, blocks) = (part.staged.unwrap_or(part.host), part.staged.is_none());
            // SAFETY: both hold the bytes, and the staging memory stays as it is until the batch ends.
            unsafe {
                if let Some(staged) = part.staged {
                    copy_nonoverlapping(part.host, staged, part.bytes.len());
                }
                self.batch.upload(part.buffer, part.bytes, from, blocks)?;
            }
        }
        Ok(())
    }

    unsafe fn download(&mut self, slices: &Slices) -> Result<()> {
        self.slot
            .parts(slices, &self.window, Access::Read)
            .try_for_each(|part| {
                let (to, blocks) = (part.staged.unwrap_or(part.host), part.staged.is_none());
                // SAFETY: it has room for the bytes, which are this flight's to write.
                unsafe { self.batch.download(part.buffer, part.bytes, to, blocks) }
            })
    }

    /// Waits for the commands, and hands staged results to the caller.
    unsafe fn land(mut self, slices: &Slices) -> Result<()> {
        self.batch.wait()?;
        for part in self.slot.parts(slices, &self.window, Access::Read) {
            if let Some(staged) = part.staged {
                // SAFETY: the download has ended, and these bytes are this flight's to write.
                unsafe { copy_nonoverlapping(staged, part.host, part.bytes.len()) };
            }
        }
        Ok(())
    }
}

impl Slot {
    /// The parts of all slices but those that have only the `skipped` access.
    fn parts(
        &self,
        slices: &Slices,
        window: &Window,
        skipped: Access,
    ) -> impl Iterator<Item = Part<'_>> {
        let slices = slices.iter().enumerate();
        let slices = slices.filter(move |(_, (_, access))| window.access(*access) != skipped);
        slices.map(|(number, (slice, access))| {
            // The halo of a written slice is another flight's to write.
            let elements = match access {
                Access::Read => &window.seen,
                Access::Write | Access::Both => &window.kept,
            };
            let first = (elements.start - window.seen.start) * slice.size;
            Part {
                buffer: &self.buffers[number],
                bytes: first..first + elements.len() * slice.size,
                host: slice.start.wrapping_add(elements.start * slice.size),
                staged: self.staging.get(number).map(Pinned::start),
            }
        })
    }
}
