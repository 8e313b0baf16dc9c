use super::{Batch, Handle, Queue};
use crate::error::Result;
use opencl3::memory::{self as api, *};
use opencl3::types::cl_mem;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

/// A buffer or a sub-buffer. Its memory may not exist until it is used.
#[derive(Debug)]
pub struct Buffer(Handle);

impl Buffer {
    pub fn new(queue: &Queue, bytes: usize) -> Result<Self> {
        Self::with_flags(queue, CL_MEM_READ_WRITE, bytes)
    }

    fn with_flags(queue: &Queue, flags: u64, bytes: usize) -> Result<Self> {
        // SAFETY: the context is alive, and no host memory is given.
        let buffer = unsafe { api::create_buffer(queue.context(), flags, bytes, ptr::null_mut()) };
        buffer
            .map(Self::own)
            .map_err(|status| queue.judge("clCreateBuffer", status))
    }

    pub fn part(&self, bytes: Range<usize>) -> Result<Self> {
        let region = [bytes.start, bytes.len()];
        // SAFETY: two sizes are a `cl_buffer_region`, and the driver checks them.
        let part = unsafe {
            api::create_sub_buffer(
                self.get(),
                0,
                CL_BUFFER_CREATE_TYPE_REGION,
                region.as_ptr().cast(),
            )
        };
        part.map(Self::own)
            .map_err(super::refused("clCreateSubBuffer"))
    }

    pub fn get(&self) -> cl_mem {
        self.0.object
    }

    fn own(object: cl_mem) -> Self {
        Self(Handle {
            object,
            release: api::release_mem_object,
        })
    }
}

/// Host memory that the device transfers from and to directly, at the full rate of its bus.
pub struct Pinned {
    queue: Arc<Queue>,
    buffer: Buffer,
    start: *mut u8,
}

// SAFETY: the mapping belongs to no thread.
unsafe impl Send for Pinned {}
// SAFETY: only the address is shared.
unsafe impl Sync for Pinned {}

impl Pinned {
    pub fn new(queue: &Arc<Queue>, bytes: usize) -> Result<Self> {
        let buffer = Buffer::with_flags(queue, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes)?;
        let start = Batch::new(queue).map(&buffer, bytes)?;
        Ok(Self {
            queue: queue.clone(),
            buffer,
            start,
        })
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: the mapping is this buffer's, and ends with it. The release frees it in any case.
        let _ = unsafe { Batch::new(&self.queue).unmap(&self.buffer, self.start) };
    }
}
