use super::{Handle, Queue, refused};
use crate::error::Result;
use opencl3::memory::{self as api, *};
use opencl3::types::cl_mem;
use std::ops::Range;
use std::ptr;

/// A buffer or a sub-buffer. Its memory may not exist until it is used.
#[derive(Debug)]
pub struct Buffer(Handle);

impl Buffer {
    pub fn new(queue: &Queue, bytes: usize) -> Result<Self> {
        Self::with_flags(queue, CL_MEM_READ_WRITE, bytes)
    }

    pub(super) fn with_flags(queue: &Queue, flags: u64, bytes: usize) -> Result<Self> {
        // SAFETY: the context is alive, and no host memory is given.
        let buffer = unsafe { api::create_buffer(queue.context(), flags, bytes, ptr::null_mut()) };
        let failed = |status| queue.judge("clCreateBuffer", status);
        buffer.map(Self::own).map_err(failed)
    }

    pub fn part(&self, bytes: Range<usize>) -> Result<Self> {
        let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, [bytes.start, bytes.len()]);
        // SAFETY: two sizes are a `cl_buffer_region`, and the driver checks them.
        let part = unsafe { api::create_sub_buffer(self.get(), 0, kind, region.as_ptr().cast()) };
        part.map(Self::own).map_err(refused("clCreateSubBuffer"))
    }

    pub fn get(&self) -> cl_mem {
        self.0.object
    }

    fn own(object: cl_mem) -> Self {
        Self(Handle::new(object, api::release_mem_object))
    }
}
