//! What it takes to time a device.

use super::{Buffer, CallFailure, Context, Kernel, NULL, Queue};
use clwhy_api::constants::{CL_MAP_READ, CL_MAP_WRITE, CL_QUEUE_PROFILING_ENABLE};
use clwhy_api::queries::{CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_START};
use clwhy_api::{Address, CallId, Functions, Handle};
use clwhy_launch::NdRange;

/// A buffer's bytes on the host.
pub struct Mapping<'a> {
    queue: &'a Queue,
    buffer: &'a Buffer,
    start: Address,
    size: usize,
}

impl Mapping<'_> {
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the driver has mapped so many bytes, until this is dropped.
        unsafe { std::slice::from_raw_parts_mut(self.start.0 as *mut u8, self.size) }
    }
}

impl Drop for Mapping<'_> {
    fn drop(&mut self) {
        let (Queue(queue), buffer) = (self.queue, self.buffer.0.handle);
        // SAFETY: the handles are live, and the mapping is ours.
        _ = unsafe {
            (queue.cl).clEnqueueUnmapMemObject(queue.handle, buffer, self.start, &[], NULL)
        };
        _ = self.queue.finish();
    }
}

impl Context {
    /// An in-order queue for [`Queue::time`].
    pub fn timing_queue(&self) -> Result<Queue, CallFailure> {
        self.queue_with(CL_QUEUE_PROFILING_ENABLE)
    }
}

impl Queue {
    /// Waits for a launch, and gives its nanoseconds on the device.
    pub fn time(&self, kernel: &Kernel, range: &NdRange) -> Result<u64, CallFailure> {
        let (cl, mut handle) = (self.0.cl, Handle::NULL);
        self.enqueue(kernel, range, Some(&mut handle))?;
        let event = self.0.sibling(handle, CallId::clReleaseEvent);
        self.finish()?;
        // SAFETY: the handle is live.
        let time = |name| unsafe { cl.clGetEventProfilingInfo(event.handle, name) }.number::<u64>();
        Ok(time(CL_PROFILING_COMMAND_END)?.saturating_sub(time(CL_PROFILING_COMMAND_START)?))
    }

    pub fn map<'a>(&'a self, buffer: &'a Buffer, size: u64) -> Result<Mapping<'a>, CallFailure> {
        let (Self(it), flags) = (self, CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the handles are live, and the call blocks.
        let start = unsafe {
            (it.cl).clEnqueueMapBuffer(it.handle, buffer.0.handle, true, flags, 0, size, &[], NULL)
        }?;
        Ok(Mapping {
            queue: self,
            buffer,
            start,
            size: size as usize,
        })
    }
}
