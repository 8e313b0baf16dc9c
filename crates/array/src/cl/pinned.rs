use super::{Batch, Buffer, Queue};
use crate::error::Result;
use opencl3::memory::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};
use std::sync::Arc;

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
