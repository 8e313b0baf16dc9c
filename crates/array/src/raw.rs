//! Arrays whose element size is known only at run time.

use crate::cl::{Batch, Buffer, Queue};
use crate::error::{Error, Mistake, Result};
use crate::fill::fill;
use crate::layout::{Layout, bytes_of, chunks};
use crate::memory::{self, Committed, Reclaim};
use opencl3::command_queue::CommandQueue;
use opencl3::types::cl_mem;
use std::ops::Range;

/// The bytes that a copy holds at a time on its way through a third place.
const RELAY_BYTES: usize = 16 << 20;

/// An [`Array`](crate::Array) without an element type, for bindings to other languages.
///
/// Positions count elements, and data is given as their bytes. Nothing stops two threads from writing
/// the same elements, which then hold either's values.
#[derive(Debug)]
pub struct RawArray {
    pieces: Vec<Committed>,
    pub(crate) layout: Layout,
    pub(crate) queue: Queue,
}

/// Host memory without an element type, for bindings to other languages.
#[derive(Clone, Copy, Debug)]
pub struct RawSlice {
    pub(crate) start: *mut u8,
    pub(crate) len: usize,
    pub(crate) size: usize,
}

impl RawSlice {
    /// `len` elements of `size` bytes. Whoever runs a kernel on them vouches that they are there.
    pub fn new(start: *mut u8, len: usize, size: usize) -> Result<Self> {
        bytes_of(len, size)?;
        Ok(Self { start, len, size })
    }
}

impl RawArray {
    pub(crate) fn new(
        queue: &CommandQueue,
        len: usize,
        size: usize,
        max_piece_len: usize,
        reclaim: &mut Reclaim,
    ) -> Result<Self> {
        let bytes = bytes_of(len, size)?;
        if max_piece_len == 0 {
            return Err(Mistake::Zero("the longest piece").into());
        }
        let queue = reclaim.retry(|| Queue::share(queue))?;
        let most = max_piece_len.min(queue.device.max_allocation / size);
        if most == 0 {
            return Err(Mistake::ElementSize { size }.into());
        }
        let (layout, pieces) = reclaim.retry(|| {
            memory::admit(&queue, bytes)?;
            let commit = |bytes| Committed::new(&queue, bytes);
            memory::fit(Layout::new(len, size, most), commit)
        })?;
        Ok(Self {
            pieces,
            layout,
            queue,
        })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.layout.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes of one element.
    pub fn element_size(&self) -> usize {
        self.layout.size
    }

    /// See [`Array::pieces`](crate::Array::pieces).
    pub fn pieces(&self) -> impl ExactSizeIterator<Item = (Range<usize>, cl_mem)> {
        let pieces = self.pieces.iter().enumerate();
        pieces.map(|(number, piece)| (self.layout.piece(number), piece.get()))
    }

    /// One of [`Self::pieces`].
    pub fn piece(&self, number: usize) -> Option<(Range<usize>, cl_mem)> {
        let buffer = self.buffer(number)?;
        Some((self.layout.piece(number), buffer.get()))
    }

    /// The elements `start..start + count`, if the array has them.
    pub fn range(&self, start: usize, count: usize) -> Result<Range<usize>> {
        Ok(self.layout.counted(start, count)?)
    }

    /// Copies `bytes` into the elements from `start` on.
    pub fn write(&self, start: usize, bytes: &[u8]) -> Result<()> {
        let mut batch = Batch::new(&self.queue);
        for span in self.layout.spans(self.range_of(start, bytes)?) {
            let part = &bytes[span.before..][..span.bytes.len()];
            batch.write(&self.pieces[span.piece], span.bytes.start, part)?;
        }
        batch.wait()
    }

    /// Copies the elements from `start` on into `bytes`.
    pub fn read(&self, start: usize, bytes: &mut [u8]) -> Result<()> {
        let mut batch = Batch::new(&self.queue);
        for span in self.layout.spans(self.range_of(start, bytes)?) {
            let part = &mut bytes[span.before..][..span.bytes.len()];
            batch.read(&self.pieces[span.piece], span.bytes.start, part)?;
        }
        batch.wait()
    }

    /// Sets `count` elements from `start` on to `element`.
    pub fn fill(&self, start: usize, count: usize, element: &[u8]) -> Result<()> {
        self.expect_size(element.len())?;
        let mut batch = Batch::new(&self.queue);
        for span in self.layout.spans(self.range(start, count)?) {
            fill(&mut batch, &self.pieces[span.piece], span.bytes, element)?;
        }
        batch.wait()
    }

    /// Copies `count` elements of `source` from `from` on, to those from `to` on.
    ///
    /// The source may be on another device, or be this array, where the two ranges may overlap.
    pub fn copy(&self, to: usize, source: &Self, from: usize, count: usize) -> Result<()> {
        self.expect_size(source.element_size())?;
        source.range(from, count)?;
        self.range(to, count)?;
        let is_same = std::ptr::eq(self, source);
        if count == 0 || is_same && to == from {
            return Ok(());
        }
        if self.queue.is_beside(&source.queue) && !(is_same && to.abs_diff(from) < count) {
            return self.copy_directly(to, source, from, count);
        }

        let step = (RELAY_BYTES / self.layout.size).clamp(1, count);
        let mut parts = chunks(0..count, step);
        // In this order no element is overwritten before it has been copied.
        let mut parts = std::iter::from_fn(|| match to > from {
            true => parts.next_back(),
            false => parts.next(),
        });
        match is_same.then(|| Committed::new(&self.queue, step * self.layout.size)) {
            Some(Ok(relay)) => {
                let mut batch = Batch::new(&self.queue);
                for part in parts {
                    self.copy_out(&mut batch, from + part.start..from + part.end, &relay, 0)?;
                    self.copy_in(&mut batch, to + part.start..to + part.end, &relay, 0)?;
                }
                batch.wait()
            }
            Some(Err(error @ Error::Device(_))) => Err(error),
            _ => {
                let mut relay = memory::zeroed::<u8>(step * self.layout.size)?;
                parts.try_for_each(|part| {
                    let relay = &mut relay[..part.len() * self.layout.size];
                    source.read(from + part.start, relay)?;
                    self.write(to + part.start, relay)
                })
            }
        }
    }

    fn copy_directly(&self, to: usize, source: &Self, from: usize, count: usize) -> Result<()> {
        self.queue.catch_up_with(&source.queue)?;
        let mut batch = Batch::new(&self.queue);
        let size = self.layout.size;
        for span in self.layout.spans(to..to + count) {
            let start = from + span.before / size;
            let elements = start..start + span.bytes.len() / size;
            let (piece, at) = (&self.pieces[span.piece], span.bytes.start / size);
            source.copy_out(&mut batch, elements, piece, at)?;
        }
        batch.wait()
    }

    /// Copies elements to a buffer, from its element `at` on.
    pub(crate) fn copy_out(
        &self,
        batch: &mut Batch,
        elements: Range<usize>,
        to: &Buffer,
        at: usize,
    ) -> Result<()> {
        self.layout.spans(elements).try_for_each(|span| {
            let start = at * self.layout.size + span.before;
            batch.copy(&self.pieces[span.piece], span.bytes, to, start)
        })
    }

    /// Copies elements from a buffer, from its element `at` on.
    pub(crate) fn copy_in(
        &self,
        batch: &mut Batch,
        elements: Range<usize>,
        from: &Buffer,
        at: usize,
    ) -> Result<()> {
        self.layout.spans(elements).try_for_each(|span| {
            let start = at * self.layout.size + span.before;
            let bytes = start..start + span.bytes.len();
            batch.copy(from, bytes, &self.pieces[span.piece], span.bytes.start)
        })
    }

    pub(crate) fn buffer(&self, number: usize) -> Option<&Buffer> {
        self.pieces.get(number).map(|piece| &**piece)
    }

    fn range_of(&self, start: usize, bytes: &[u8]) -> Result<Range<usize>> {
        let rest = bytes.len() % self.layout.size;
        if rest > 0 {
            self.expect_size(rest)?;
        }
        self.range(start, bytes.len() / self.layout.size)
    }

    fn expect_size(&self, found: usize) -> Result<(), Mistake> {
        match self.layout.size {
            expected if found != expected => Err(Mistake::ElementMismatch { expected, found }),
            _ => Ok(()),
        }
    }
}
