//! The typed array, and the ways to create one.

use crate::error::{Result, Shortage};
use crate::memory::{self, Reclaim};
use crate::raw::RawArray;
use bytemuck::Pod;
use opencl3::command_queue::CommandQueue;
use opencl3::types::cl_mem;
use std::marker::PhantomData;
use std::ops::{Range, RangeBounds};

/// One array on a device, in as many buffers as it takes.
///
/// Positions count elements, and any range may cross the seams between the buffers. The array keeps
/// its queue and context alive.
///
/// ```
/// # use clwhy_array::{Array, Error};
/// # let (_context, queue) = include!("../tests/open.expr");
/// let mut array = Array::<u32>::new(&queue, 6)?;
/// array.write(1, &[10, 20, 30])?;
/// array.copy_within(1..4, 2)?;
/// array.fill(5.., 7)?;
/// assert_eq!(array.to_vec(..)?, [0, 10, 10, 20, 30, 7]);
/// assert!(matches!(array.write(5, &[1, 2]), Err(Error::Bug(_))));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Array<T> {
    pub(crate) raw: RawArray,
    element: PhantomData<T>,
}

impl<T: Pod> Array<T> {
    /// Creates an array of zeros and commits its memory, so that no later write finds it missing.
    pub fn new(queue: &CommandQueue, len: usize) -> Result<Self> {
        Options::new().create(queue, len)
    }

    /// Creates an array with a copy of `values`.
    pub fn from_slice(queue: &CommandQueue, values: &[T]) -> Result<Self> {
        let mut array = Self::new(queue, values.len())?;
        array.write(0, values).map(|()| array)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.raw.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.raw.is_empty()
    }

    /// The elements of each piece and its buffer, for other libraries. The array keeps owning them.
    pub fn pieces(&self) -> impl ExactSizeIterator<Item = (Range<usize>, cl_mem)> {
        self.raw.pieces()
    }

    /// Sets the elements in `range` to `value`.
    pub fn fill(&mut self, range: impl RangeBounds<usize>, value: T) -> Result<()> {
        let range = self.raw.layout.range(range)?;
        self.raw
            .fill(range.start, range.len(), bytemuck::bytes_of(&value))
    }

    /// Copies `values` into the elements from `start` on.
    pub fn write(&mut self, start: usize, values: &[T]) -> Result<()> {
        self.raw.write(start, bytemuck::cast_slice(values))
    }

    /// Copies the elements from `start` on into `values`.
    pub fn read(&self, start: usize, values: &mut [T]) -> Result<()> {
        self.raw.read(start, bytemuck::cast_slice_mut(values))
    }

    /// Copies the elements in `range` to the host.
    pub fn to_vec(&self, range: impl RangeBounds<usize>) -> Result<Vec<T>> {
        let range = self.raw.layout.range(range)?;
        let mut values = memory::zeroed(range.len())?;
        self.read(range.start, &mut values).map(|()| values)
    }

    /// Copies `range` of `source` to the elements from `start` on. The source may be on any device.
    pub fn copy_from(
        &mut self,
        start: usize,
        source: &Self,
        range: impl RangeBounds<usize>,
    ) -> Result<()> {
        let range = source.raw.layout.range(range)?;
        self.raw.copy(start, &source.raw, range.start, range.len())
    }

    /// Copies `range` to the elements from `start` on, like [`slice::copy_within`].
    pub fn copy_within(&mut self, range: impl RangeBounds<usize>, start: usize) -> Result<()> {
        let range = self.raw.layout.range(range)?;
        self.raw.copy(start, &self.raw, range.start, range.len())
    }
}

/// How to create an array.
#[derive(Default)]
#[must_use]
pub struct Options<'a> {
    max_piece_len: Option<usize>,
    reclaim: Reclaim<'a>,
}

impl<'a> Options<'a> {
    /// The options of [`Array::new`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Allows no piece more elements than this, even if the device does.
    pub fn max_piece_len(mut self, len: usize) -> Self {
        self.max_piece_len = Some(len);
        self
    }

    /// Calls `free` when memory runs out, and tries again for as long as it returns `true`.
    ///
    /// It may drop other arrays. After 100 tries in a row that gained nothing, the shortage stands.
    ///
    /// ```
    /// # use clwhy_array::{Array, Error, Options};
    /// # let (_context, queue) = include!("../tests/open.expr");
    /// let mut cache = vec![Array::<f32>::new(&queue, 1000)?];
    /// let result = Options::new().reclaim(|_| cache.pop().is_some()).create::<f32>(&queue, 1 << 50);
    /// let Err(Error::Exhausted(shortage)) = result else { panic!("a petabyte?") };
    /// assert!(shortage.wanted == 4 << 50 && shortage.available < shortage.wanted && cache.is_empty());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn reclaim(mut self, free: impl FnMut(&Shortage) -> bool + 'a) -> Self {
        self.reclaim = Reclaim::new(free);
        self
    }

    /// Creates an array of `len` zeros and commits its memory.
    pub fn create<T: Pod>(self, queue: &CommandQueue, len: usize) -> Result<Array<T>> {
        let (raw, element) = (self.create_raw(queue, len, size_of::<T>())?, PhantomData);
        Ok(Array { raw, element })
    }

    /// Like [`Self::create`], with elements of `size` bytes.
    pub fn create_raw(mut self, queue: &CommandQueue, len: usize, size: usize) -> Result<RawArray> {
        let most = self.max_piece_len.unwrap_or(usize::MAX);
        RawArray::new(queue, len, size, most, &mut self.reclaim)
    }
}
