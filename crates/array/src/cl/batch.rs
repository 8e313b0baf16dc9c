use super::{Buffer, Handle, Kernel, Queue};
use crate::error::Result;
use opencl3::command_queue as api;
use opencl3::event::{self, CL_EVENT_COMMAND_EXECUTION_STATUS};
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE};
use opencl3::types::{CL_BLOCKING, cl_command_queue, cl_event};
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// Bounds what a driver holds for an array of very many pieces.
const MOST_IN_FLIGHT: usize = 256;

/// Commands that run one after another, on any kind of queue. None outlives the batch.
pub struct Batch<'a> {
    queue: &'a Queue,
    events: Vec<Event>,
}

#[derive(Clone)]
pub struct Event(Arc<Handle>);

impl Event {
    fn own(object: cl_event) -> Self {
        Self(Arc::new(Handle::new(object, event::release_event)))
    }

    fn failure(&self) -> Option<i32> {
        let status = event::get_event_info(self.0.object, CL_EVENT_COMMAND_EXECUTION_STATUS);
        Some(status.ok()?.to_int()).filter(|status| *status < 0)
    }
}

impl<'a> Batch<'a> {
    pub fn new(queue: &'a Queue) -> Self {
        Self {
            queue,
            events: Vec::new(),
        }
    }

    pub fn fill(&mut self, buffer: &Buffer, bytes: Range<usize>, pattern: &[u8]) -> Result<()> {
        let (value, size) = (pattern.as_ptr().cast(), pattern.len());
        let (at, len) = (bytes.start, bytes.len());
        // SAFETY: the driver copies the pattern, and checks the range.
        self.enqueue("clEnqueueFillBuffer", |queue| unsafe {
            api::enqueue_fill_buffer(queue, buffer.get(), value, size, at, len, 0, null())
        })
    }

    pub fn copy(
        &mut self,
        from: &Buffer,
        bytes: Range<usize>,
        to: &Buffer,
        at: usize,
    ) -> Result<()> {
        let (start, len) = (bytes.start, bytes.len());
        // SAFETY: the driver checks the ranges.
        self.enqueue("clEnqueueCopyBuffer", |queue| unsafe {
            api::enqueue_copy_buffer(queue, from.get(), to.get(), start, at, len, 0, null())
        })
    }

    pub fn write(&mut self, buffer: &Buffer, at: usize, from: &[u8]) -> Result<()> {
        // SAFETY: the transfer is over before the borrow is.
        unsafe { self.upload(buffer, at..at + from.len(), from.as_ptr(), true) }
    }

    pub fn read(&mut self, buffer: &Buffer, at: usize, to: &mut [u8]) -> Result<()> {
        // SAFETY: the transfer is over before the borrow is.
        unsafe { self.download(buffer, at..at + to.len(), to.as_mut_ptr(), true) }
    }

    /// # Safety
    /// `from` must hold that many bytes, unchanged until the command ends.
    pub unsafe fn upload(
        &mut self,
        buffer: &Buffer,
        bytes: Range<usize>,
        from: *const u8,
        blocks: bool,
    ) -> Result<()> {
        let (buffer, blocks, at, len) = (buffer.get(), blocks.into(), bytes.start, bytes.len());
        // SAFETY: the caller vouches for the host's side, and the driver checks the buffer's.
        self.enqueue("clEnqueueWriteBuffer", |queue| unsafe {
            api::enqueue_write_buffer(queue, buffer, blocks, at, len, from.cast(), 0, null())
        })
    }

    /// # Safety
    /// `to` must have room for that many bytes, which nothing else uses until the command ends.
    pub unsafe fn download(
        &mut self,
        buffer: &Buffer,
        bytes: Range<usize>,
        to: *mut u8,
        blocks: bool,
    ) -> Result<()> {
        let (buffer, blocks, at, len) = (buffer.get(), blocks.into(), bytes.start, bytes.len());
        // SAFETY: the caller vouches for the host's side, and the driver checks the buffer's.
        self.enqueue("clEnqueueReadBuffer", |queue| unsafe {
            api::enqueue_read_buffer(queue, buffer, blocks, at, len, to.cast(), 0, null())
        })
    }

    pub(super) fn map(&mut self, buffer: &Buffer, bytes: usize) -> Result<*mut u8> {
        let (mut start, access) = (null_mut(), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the driver checks the range.
        self.enqueue("clEnqueueMapBuffer", |queue| unsafe {
            api::enqueue_map_buffer(
                queue,
                buffer.get(),
                CL_BLOCKING,
                access,
                0,
                bytes,
                &mut start,
                0,
                null(),
            )
        })?;
        Ok(start.cast())
    }

    /// # Safety
    /// `start` must be a mapping of the buffer, which is not used again.
    pub(super) unsafe fn unmap(&mut self, buffer: &Buffer, start: *mut u8) -> Result<()> {
        // SAFETY: as the caller promises.
        self.enqueue("clEnqueueUnmapMemObject", |queue| unsafe {
            api::enqueue_unmap_mem_object(queue, buffer.get(), start.cast(), 0, null())
        })
    }

    /// Runs `items` work-items, rounded up to whole groups, once `after` has ended.
    ///
    /// # Safety
    /// The kernel must be safe to run so, with the arguments that it has.
    pub unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        items: usize,
        local: Option<usize>,
        after: Option<&Event>,
    ) -> Result<()> {
        let kernel = kernel.get();
        let global = local.map_or(items, |local| items.next_multiple_of(local));
        let local = local.as_ref().map_or(null(), std::ptr::from_ref);
        let (waits, list) = after.map_or((0, null()), |event| (1, &raw const event.0.object));
        // SAFETY: the caller vouches for the kernel, and the pointers outlive the call.
        self.enqueue("clEnqueueNDRangeKernel", |queue| unsafe {
            api::enqueue_nd_range_kernel(queue, kernel, 1, null(), &global, local, waits, list)
        })
    }

    pub fn last(&self) -> Option<Event> {
        self.events.last().cloned()
    }

    /// Waits for the commands so far, and gives the failure of the first that failed.
    pub fn wait(&mut self) -> Result<()> {
        let events = std::mem::take(&mut self.events);
        if events.is_empty() {
            return Ok(());
        }
        let handles: Vec<_> = events.iter().map(|event| event.0.object).collect();
        event::wait_for_events(&handles).map_err(|status| {
            // If it is the wait that failed, the commands are still running.
            let _ = api::finish(self.queue.get());
            let status = events.iter().find_map(Event::failure).unwrap_or(status);
            self.queue.judge_wait("clWaitForEvents", status)
        })
    }

    /// After this, the next command's failure is its own and not an earlier one's.
    pub fn make_room(&mut self) -> Result<()> {
        if self.events.len() >= MOST_IN_FLIGHT {
            self.wait()?;
        }
        Ok(())
    }

    fn enqueue(
        &mut self,
        call: &'static str,
        command: impl FnOnce(cl_command_queue) -> Result<cl_event, i32>,
    ) -> Result<()> {
        self.make_room()?;
        let queue = self.queue;
        if queue.is_out_of_order {
            // SAFETY: the queue is alive.
            let barrier = unsafe { api::enqueue_barrier_with_wait_list(queue.get(), 0, null()) };
            let failed = |status| queue.judge("clEnqueueBarrierWithWaitList", status);
            Event::own(barrier.map_err(failed)?);
        }
        let event = command(queue.get()).map_err(|status| queue.judge(call, status))?;
        self.events.push(Event::own(event));
        Ok(())
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        // Commands are left only on the way out of an error, which is the one to report.
        let _ = self.wait();
    }
}
