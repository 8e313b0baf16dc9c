//! Gives the program buffers that have guard bytes on both sides, and hides that from it.
//!
//! The program's buffer is a window of its own size on something larger, so the driver checks each
//! range as it would have. A CPU driver gets memory of ours with `CL_MEM_USE_HOST_PTR`, because
//! PoCL's sub-buffers cannot do all that its buffers can. Any other gets a sub-buffer. Drivers have
//! faults with those that the program would never meet, so that is done only once a kernel needs it.

pub mod calls;
pub mod guards;

use super::host_block::HostBlock;
use crate::runtime::driver::{ContextDriver, Owned};
use clwhy_api::constants::*;
use clwhy_api::queries::*;
use clwhy_api::{Address, Functions, Handle};
use std::ffi::c_void;
use std::sync::{Arc, OnceLock};

/// The bytes on each side. It is also a multiple of the alignment that any driver asks for.
pub const GUARD: u64 = 4096;

const PLACEMENT: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
const ACCESS: u64 = CL_MEM_READ_WRITE
    | CL_MEM_WRITE_ONLY
    | CL_MEM_READ_ONLY
    | CL_MEM_HOST_WRITE_ONLY
    | CL_MEM_HOST_READ_ONLY
    | CL_MEM_HOST_NO_ACCESS;

/// How a context's buffers are padded.
#[derive(Clone, Copy)]
pub struct Padding {
    pub in_host_memory: bool,
    largest: u64,
}

pub struct Padded {
    pub window: Handle,
    pub size: u64,
    /// As the program gave them.
    flags: u64,
    host: Option<Arc<HostBlock>>,
    whole: OnceLock<Option<Owned>>,
}

/// A padded buffer, or a sub-buffer or an image of one.
#[derive(Clone)]
pub struct PaddedView {
    pub padded: Arc<Padded>,
    /// Of a sub-buffer of the whole: the window, which it passes for a part of and so has retained.
    pub parent: Option<Handle>,
}

impl Padding {
    /// None where several devices would have to keep sub-buffers in step.
    pub fn of(driver: &ContextDriver) -> Option<Self> {
        // SAFETY: the context is live.
        let devices = unsafe { driver.clGetContextInfo(driver.context, CL_CONTEXT_DEVICES) };
        let devices = devices.words().unwrap_or_default();
        let number = |device, name| driver.device_number(Handle(device), name).unwrap_or(0);
        let all = |name| devices.iter().map(move |it| number(*it, name));
        let in_host_memory = all(CL_DEVICE_TYPE).all(|it| it & CL_DEVICE_TYPE_CPU != 0)
            && all(CL_DEVICE_EXECUTION_CAPABILITIES).all(|it| it & CL_EXEC_NATIVE_KERNEL != 0);
        let is_aligned = all(CL_DEVICE_MEM_BASE_ADDR_ALIGN).all(|bits| bits <= 8 * GUARD);
        (is_aligned && (in_host_memory || devices.len() == 1)).then_some(Self {
            in_host_memory,
            largest: all(CL_DEVICE_MAX_MEM_ALLOC_SIZE).min()?,
        })
    }

    /// None if the buffer allows no guards or the driver refuses, and then nothing was made.
    pub fn create(
        self,
        driver: &ContextDriver,
        flags: u64,
        size: u64,
        from: u64,
    ) -> Option<PaddedView> {
        let copies = flags & CL_MEM_COPY_HOST_PTR != 0;
        let is_plain = flags & !(ACCESS | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0;
        let total = size.checked_add(2 * GUARD)?;
        if !is_plain || copies != (from != 0) || size == 0 || total > self.largest {
            return None;
        }

        let block = || {
            let block = HostBlock::aligned(total, GUARD)?;
            if copies {
                let inner = (block.start + GUARD) as *mut u8;
                // SAFETY: the driver would have read as much from there, and the block has the room.
                unsafe { inner.copy_from(from as *const u8, size as usize) };
            }
            Some(block)
        };
        let (window, host, whole) = if self.in_host_memory {
            let host = Arc::new(block()?);
            // Only where there is no flag at all do drivers add the default, for sub-buffers to inherit.
            let access = match flags {
                0 => CL_MEM_READ_WRITE,
                _ => flags & ACCESS,
            };
            let (flags, start) = (access | CL_MEM_USE_HOST_PTR, Address(host.start + GUARD));
            // SAFETY: the block has the room, and lives as long as the buffer.
            let window =
                unsafe { driver.clCreateBuffer(driver.context, flags, size, start) }.ok()?;
            keep_while_in_use(driver, window, &host);
            (window, Some(host), OnceLock::new())
        } else {
            let contents = if copies { Some(block()?) } else { None };
            let whole = driver.buffer(flags, total, contents.as_ref().map_or(0, |it| it.start))?;
            let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, [GUARD, size]);
            let (access, region) = (flags & ACCESS, Address::of(&region));
            // SAFETY: the whole is the sanitizer's own.
            let window = unsafe { driver.clCreateSubBuffer(whole.handle, access, kind, region) };
            (window.ok()?, None, Some(whole).into())
        };
        let padded = Arc::new(Padded {
            window,
            size,
            flags,
            host,
            whole,
        });
        Some(PaddedView {
            padded,
            parent: None,
        })
    }
}

fn keep_while_in_use(driver: &ContextDriver, buffer: Handle, host: &Arc<HostBlock>) {
    extern "C" fn deleted(_: u64, host: *const c_void) {
        // SAFETY: the driver calls this once, with the reference that was given up below.
        drop(unsafe { Arc::from_raw(host.cast::<HostBlock>()) });
    }
    let host = Address(Arc::into_raw(host.clone()) as u64);
    let callback = Address(deleted as *const () as u64);
    // SAFETY: the buffer is new, and the callback has the type that the call takes.
    _ = unsafe { driver.clSetMemObjectDestructorCallback(buffer, callback, host) };
}

impl Padded {
    /// A buffer that holds the guards, and the window between them.
    pub fn whole(&self, driver: &ContextDriver) -> Option<Handle> {
        let make = || {
            let (host, size) = (self.host.as_ref()?, self.size + 2 * GUARD);
            let whole = driver.buffer(CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, size, host.start)?;
            keep_while_in_use(driver, whole.handle, host);
            Some(whole)
        };
        Some(self.whole.get_or_init(make).as_ref()?.handle)
    }

    /// The buffer to divide in place of this one, which is itself a sub-buffer and cannot be.
    pub fn divisible(&self, buffer: Handle) -> Option<Handle> {
        let whole = self.whole.get()?.as_ref()?;
        (self.host.is_none() && buffer == self.window).then_some(whole.handle)
    }

    /// Whether the driver adds sub-buffers to their parent's count. None if the window is none.
    pub fn counts_its_parts(&self, driver: &ContextDriver) -> Option<bool> {
        let whole = self.divisible(self.window)?;
        Some(driver.memory_number(whole, CL_MEM_REFERENCE_COUNT)? > 1)
    }

    /// A region that leaves the window also leaves the whole, for the driver to refuse.
    pub fn within_whole(&self, [origin, size]: [u64; 2]) -> [u64; 2] {
        match origin.checked_add(size) {
            Some(end) if end <= self.size => [GUARD + origin, size],
            _ => [origin.saturating_add(2 * GUARD), size],
        }
    }

    /// For a new sub-buffer or image.
    pub fn part(self: Arc<Self>, driver: &ContextDriver, is_of_whole: bool) -> PaddedView {
        // SAFETY: the window is live, since the program has just made a part of it.
        let retain = |it: &Handle| is_of_whole && unsafe { driver.clRetainMemObject(*it) }.is_ok();
        PaddedView {
            parent: Some(self.window).filter(retain),
            padded: self,
        }
    }
}

impl PaddedView {
    /// What `clGetMemObjectInfo` would have answered, where it differs from `answer`.
    pub fn correct(
        &self,
        driver: &ContextDriver,
        memory: Handle,
        name: u32,
        answer: u64,
    ) -> Option<u64> {
        let padded = &self.padded;
        let is_window = memory == padded.window;
        match name {
            CL_MEM_FLAGS if is_window => {
                // Drivers differ in the defaults that they add.
                let copies = padded.flags & CL_MEM_COPY_HOST_PTR != 0;
                let from = if copies { Address::of(&0u8).0 } else { 0 };
                driver.memory_number(driver.buffer(padded.flags, 1, from)?.handle, name)
            }
            CL_MEM_FLAGS if answer & CL_MEM_USE_HOST_PTR != 0 => {
                Some(answer & !PLACEMENT | padded.flags & PLACEMENT)
            }
            CL_MEM_HOST_PTR => Some(0),
            CL_MEM_OFFSET | CL_MEM_ASSOCIATED_MEMOBJECT if is_window => Some(0),
            CL_MEM_OFFSET => self.parent.and(answer.checked_sub(GUARD)),
            CL_MEM_ASSOCIATED_MEMOBJECT => self.parent.map(|it| it.0),
            _ => None,
        }
    }
}
