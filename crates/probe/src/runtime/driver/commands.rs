//! The probe's own commands. Their handles and pointers are as [`super::context`] says.

use super::context::{ContextDriver, Owned};
use clwhy_api::constants::CL_MEM_COPY_HOST_PTR;
use clwhy_api::{Address, CallError, CallId, Functions, Handle};
use clwhy_model::rules::memory::long_fill;
use std::ops::Range;

/// The command's event.
type Enqueued = Result<Owned, CallError>;

/// Enqueues on one queue, after some events.
#[derive(Clone, Copy)]
pub struct Commands<'a> {
    driver: &'a ContextDriver,
    queue: Handle,
    waits: &'a [Handle],
}

impl<'a> Commands<'a> {
    pub fn new(driver: &'a ContextDriver, queue: Handle, waits: &'a [Handle]) -> Self {
        Self {
            driver,
            queue,
            waits,
        }
    }

    /// `command` gets the driver, the queue, the wait list and the place for its event.
    pub fn enqueue(
        self,
        command: impl FnOnce(&ContextDriver, Handle, &[Handle], Address) -> Result<(), CallError>,
    ) -> Enqueued {
        let (driver, mut event) = (self.driver, Handle::NULL);
        command(driver, self.queue, self.waits, Address::of_mut(&mut event))?;
        Ok(driver.event(event))
    }

    pub fn fill(self, buffer: Handle, byte: u8, bytes: Range<u64>) -> Enqueued {
        // Some drivers fill one pattern at a time.
        const WIDEST: u64 = 64;
        let width = 1 << (bytes.start | bytes.end | WIDEST).trailing_zeros();
        let (pattern, start) = ([byte; WIDEST as usize], bytes.start);
        if !long_fill::is_within_reach(bytes.end, width) {
            return Ok(self
                .fill_by_copies(buffer, &pattern[..width as usize], bytes)?
                .1);
        }
        let (pattern, size) = (Address::of(&pattern), bytes.end - start);
        // SAFETY: see the module's heading.
        self.enqueue(|cl, queue, waits, event| unsafe {
            cl.clEnqueueFillBuffer(queue, buffer, pattern, width, start, size, waits, event)
        })
    }

    /// For a range that the driver's own fill cannot reach. The event comes with a buffer of the pattern.
    pub fn fill_by_copies(
        self,
        buffer: Handle,
        pattern: &[u8],
        bytes: Range<u64>,
    ) -> Result<(Owned, Owned), CallError> {
        let (driver, size, start) = (self.driver, pattern.len() as u64, bytes.start);
        // SAFETY: the driver copies as many bytes as the pattern has.
        let seed = unsafe {
            driver.clCreateBuffer(
                driver.context,
                CL_MEM_COPY_HOST_PTR,
                size,
                Address::of(pattern),
            )
        }?;
        let seed = driver.own(seed, CallId::clReleaseMemObject);
        let mut latest = self.copy((seed.handle, 0), (buffer, start), size)?;
        for (to, size) in long_fill::doublings(bytes, size) {
            let waits = [latest.handle];
            latest = Commands::new(driver, self.queue, &waits).copy(
                (buffer, start),
                (buffer, to),
                size,
            )?;
        }
        Ok((seed, latest))
    }

    /// It does not block.
    pub fn read(self, buffer: Handle, start: u64, size: u64, host: Address) -> Enqueued {
        // SAFETY: see the module's heading.
        self.enqueue(|cl, queue, waits, event| unsafe {
            cl.clEnqueueReadBuffer(queue, buffer, false, start, size, host, waits, event)
        })
    }

    /// Each end is a buffer and an offset in it.
    pub fn copy(self, from: (Handle, u64), to: (Handle, u64), size: u64) -> Enqueued {
        // SAFETY: see the module's heading.
        self.enqueue(|cl, queue, waits, event| unsafe {
            cl.clEnqueueCopyBuffer(queue, from.0, to.0, from.1, to.1, size, waits, event)
        })
    }

    /// `setter` is the call that takes such pointers as arguments.
    pub fn copy_pointed(self, setter: CallId, from: Address, to: Address, size: u64) -> Enqueued {
        // SAFETY: see the module's heading.
        self.enqueue(|cl, queue, waits, event| unsafe {
            match setter {
                CallId::clSetKernelArgMemPointerINTEL => {
                    cl.clEnqueueMemcpyINTEL(queue, false, to, from, size, waits, event)
                }
                _ => cl.clEnqueueSVMMemcpy(queue, false, to, from, size, waits, event),
            }
        })
    }

    pub fn copy_image(self, from: Handle, to: Handle, extent: [u64; 3]) -> Enqueued {
        let (origin, region) = (Address::of(&[0u64; 3]), Address::of(&extent));
        // SAFETY: see the module's heading.
        self.enqueue(|cl, queue, waits, event| unsafe {
            cl.clEnqueueCopyImage(queue, from, to, origin, origin, region, waits, event)
        })
    }

    /// Copies all of an image's pixels into a buffer.
    pub fn flatten(self, image: Handle, extent: [u64; 3], buffer: Handle) -> Enqueued {
        let (origin, region) = (Address::of(&[0u64; 3]), Address::of(&extent));
        // SAFETY: see the module's heading.
        self.enqueue(|cl, queue, waits, event| unsafe {
            cl.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, 0, waits, event)
        })
    }
}
