//! The sanitizer's own calls to the driver, and the objects that it makes with them.
//!
//! Each handle that is passed here is that of a live object: the model has vouched for it, the
//! driver has just accepted it, or an [`Own`] holds it. Each pointer leads to as much memory as the
//! call uses, for as long as it does.

use crate::thread::{Active, Thread};
use crate::{os, routes};
use clwhy_api::CallId::{self, *};
use clwhy_api::constants::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};
use clwhy_api::queries::CL_EVENT_COMMAND_EXECUTION_STATUS;
use clwhy_api::{Status, Words, status};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The way to one context. Unlike a call in progress, it also serves later and on other threads.
#[derive(Clone)]
pub struct Driver {
    route: usize,
    pub context: u64,
    /// The programs and buffers that the sanitizer has in the context.
    objects: Arc<AtomicU32>,
}

/// A reference that ends when this is dropped.
pub struct Own {
    pub handle: u64,
    release: CallId,
    driver: Driver,
}

fn is_counted(release: CallId) -> bool {
    matches!(release, clReleaseMemObject | clReleaseProgram)
}

impl Drop for Own {
    fn drop(&mut self) {
        self.driver.call(self.release, &[self.handle]);
        self.driver
            .objects
            .fetch_sub(is_counted(self.release).into(), Relaxed);
    }
}

pub fn address<T: ?Sized>(value: &T) -> u64 {
    std::ptr::from_ref(value).cast::<u8>() as u64
}

/// The count and the array of a list, as calls take them.
pub fn list(handles: &[u64]) -> [u64; 2] {
    match handles {
        [] => [0, 0],
        _ => [handles.len() as u64, address(handles)],
    }
}

impl Driver {
    pub fn new(route: usize, context: u64) -> Self {
        let objects = Arc::default();
        Self {
            route,
            context,
            objects,
        }
    }

    pub fn object_count(&self) -> u32 {
        self.objects.load(Relaxed)
    }

    /// None if the loader lacks the function. Missing arguments at the end are 0.
    pub fn call(&self, id: CallId, arguments: &[u64]) -> Option<u64> {
        let target = Some(routes::target(self.route, id)).filter(|target| *target != 0)?;
        let mut words = Words::default();
        words[..arguments.len()].copy_from_slice(arguments);
        let _restore =
            Thread::current(Thread::attached()).map(|thread| thread.activate(Active::PROBE));
        // SAFETY: the target is this call's, and the arguments are as the module's heading says.
        Some(unsafe { os::forward(target, &words) })
    }

    pub fn run(&self, id: CallId, arguments: &[u64]) -> Result<(), Status> {
        let answer = self.call(id, arguments).map(|it| Status(it as i32));
        match answer.unwrap_or(status::CL_INVALID_OPERATION) {
            status if status.is_success() => Ok(()),
            status => Err(status),
        }
    }

    /// Takes over a reference.
    pub fn event(&self, handle: u64) -> Own {
        self.own(handle, clReleaseEvent)
    }

    pub fn create(&self, id: CallId, arguments: &[u64], release: CallId) -> Option<Own> {
        let handle = self.call(id, arguments).filter(|handle| *handle != 0)?;
        Some(self.own(handle, release))
    }

    fn own(&self, handle: u64, release: CallId) -> Own {
        self.objects.fetch_add(is_counted(release).into(), Relaxed);
        Own {
            handle,
            release,
            driver: self.clone(),
        }
    }

    pub fn buffer(&self, flags: u64, size: u64, host: u64) -> Option<Own> {
        let arguments = [self.context, flags, size, host];
        self.create(clCreateBuffer, &arguments, clReleaseMemObject)
    }

    /// It is ready without a command, so for any queue.
    pub fn zeros(&self, size: u64) -> Option<Own> {
        let zeros = HostBlock::zeroed(size)?;
        self.buffer(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, zeros.0)
    }

    /// For a command whose last parameters are its wait list and its event, which this returns.
    pub fn enqueue(&self, id: CallId, leading: &[u64], waits: &[u64]) -> Option<Own> {
        let mut event = 0u64;
        let arguments = [leading, &list(waits), &[&raw mut event as u64]].concat();
        self.run(id, &arguments).ok()?;
        Some(self.event(event))
    }

    pub fn fill(
        &self,
        queue: u64,
        buffer: u64,
        byte: u8,
        bytes: Range<u64>,
        waits: &[u64],
    ) -> Option<Own> {
        // Some drivers fill one pattern at a time.
        const WIDEST: u64 = 64;
        let width = 1 << (bytes.start | bytes.end | WIDEST).trailing_zeros();
        let (pattern, size) = ([byte; WIDEST as usize], bytes.end - bytes.start);
        let leading = [queue, buffer, address(&pattern), width, bytes.start, size];
        self.enqueue(clEnqueueFillBuffer, &leading, waits)
    }

    /// An answer of up to 64 bits. `leading` ends with the query's name.
    pub fn number(&self, id: CallId, leading: &[u64]) -> Option<u64> {
        let mut answer = 0u64;
        let arguments = [leading, &[8, &raw mut answer as u64]].concat();
        self.run(id, &arguments).ok().map(|()| answer)
    }

    pub fn bytes(&self, id: CallId, leading: &[u64]) -> Option<Vec<u8>> {
        let mut size = 0u64;
        self.run(id, &[leading, &[0, 0, &raw mut size as u64]].concat())
            .ok()?;
        let mut answer = vec![0; size as usize];
        let room = [size, answer.as_mut_ptr() as u64];
        self.run(id, &[leading, &room].concat()).ok()?;
        Some(answer)
    }

    pub fn words(&self, id: CallId, leading: &[u64]) -> Vec<u64> {
        let bytes = self.bytes(id, leading).unwrap_or_default();
        let (words, _) = bytes.as_chunks();
        words.iter().copied().map(u64::from_ne_bytes).collect()
    }

    pub fn text(&self, id: CallId, leading: &[u64]) -> String {
        let bytes = self.bytes(id, leading).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        text.trim_end_matches('\0').to_owned()
    }

    pub fn device_number(&self, device: u64, name: u32) -> Option<u64> {
        self.number(clGetDeviceInfo, &[device, name.into()])
    }
}

impl Own {
    /// Of an event: None while its command has not ended, and then whether it succeeded.
    pub fn ending(&self) -> Option<bool> {
        let question = [self.handle, CL_EVENT_COMMAND_EXECUTION_STATUS.into()];
        let state = self.driver.number(clGetEventInfo, &question);
        let state = state.map_or(-1, |it| it as i32);
        (state <= 0).then_some(state == 0)
    }
}

/// Memory that may be too large to get. Unlike a `Vec`, that is then no more than a None.
pub struct HostBlock(pub u64);

impl HostBlock {
    pub fn zeroed(size: u64) -> Option<Self> {
        // SAFETY: it only allocates.
        let start = unsafe { libc::calloc(1, size as usize) };
        (!start.is_null()).then(|| Self(start as u64))
    }

    pub fn aligned(size: u64, alignment: u64) -> Option<Self> {
        let mut start = std::ptr::null_mut();
        // SAFETY: it only allocates.
        let error = unsafe { libc::posix_memalign(&mut start, alignment as usize, size as usize) };
        (error == 0).then(|| Self(start as u64))
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        // SAFETY: the C library gave it, and nothing else frees it.
        unsafe { libc::free(self.0 as *mut _) };
    }
}
