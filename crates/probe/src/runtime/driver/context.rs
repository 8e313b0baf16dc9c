//! The objects and commands that the probe makes for itself in one of the program's contexts.
//!
//! Each handle that is passed here is that of a live object: the model has vouched for it, the
//! driver has just accepted it, or an [`Owned`] holds it. Each pointer leads to as much memory as the
//! call uses, for as long as it does.

use super::DriverRoute;
use crate::runtime::process::Process;
use crate::runtime::thread::Thread;
use clwhy_api::CallId::{self, *};
use clwhy_api::constants::CL_BUFFER_CREATE_TYPE_REGION;
use clwhy_api::queries::*;
use clwhy_api::{Address, CallError, Functions, Handle, Status, counted};
use clwhy_model::lock;
use std::ffi::CString;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The way to one context. Unlike a call in progress, it also serves later and on other threads.
#[derive(Clone)]
pub struct ContextDriver {
    route: usize,
    pub context: Handle,
    /// The programs and buffers that have been made this way, and are still held.
    objects: Arc<AtomicU32>,
    /// The platform's functions that no loader exports, as far as they were needed.
    extensions: Arc<Mutex<Vec<(CallId, usize)>>>,
}

/// A reference that ends when this is dropped.
pub struct Owned {
    pub handle: Handle,
    release: CallId,
    driver: ContextDriver,
}

fn is_counted(release: CallId) -> bool {
    matches!(release, clReleaseMemObject | clReleaseProgram)
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the reference is this value's own.
        _ = unsafe { self.driver.invoke(self.release, &[self.handle.0]) };
        let counted = is_counted(self.release).into();
        self.driver.objects.fetch_sub(counted, Relaxed);
    }
}

fn terminated(text: &[u8]) -> Vec<u8> {
    [text, b"\0"].concat()
}

impl Functions for ContextDriver {
    fn find(&self, call: CallId) -> Option<usize> {
        match call.spec().dispatch_slot {
            Some(_) => self.route().find(call),
            None => self.extension(call),
        }
    }

    unsafe fn enter(&self, function: usize, words: &[u64]) -> u64 {
        // SAFETY: the caller vouches for both.
        unsafe { self.route().enter(function, words) }
    }
}

impl ContextDriver {
    pub fn new(route: usize, context: Handle) -> Self {
        let objects = Arc::default();
        Self {
            route,
            context,
            objects,
            extensions: Arc::default(),
        }
    }

    pub fn object_count(&self) -> u32 {
        self.objects.load(Relaxed)
    }

    fn route(&self) -> DriverRoute {
        DriverRoute {
            index: self.route,
            thread: Thread::attached().or_else(|| Thread::attach(Process::started)),
        }
    }

    fn extension(&self, call: CallId) -> Option<usize> {
        let known = lock(&self.extensions)
            .iter()
            .find(|it| it.0 == call)
            .map(|it| it.1);
        known.or_else(|| {
            // SAFETY: see the module's heading.
            let devices = unsafe { self.clGetContextInfo(self.context, CL_CONTEXT_DEVICES) };
            let platform =
                self.device_number(*devices.handles().ok()?.first()?, CL_DEVICE_PLATFORM)?;
            let name = CString::new(call.name()).ok()?;
            // SAFETY: the driver has just named the platform.
            let function =
                unsafe { self.clGetExtensionFunctionAddressForPlatform(Handle(platform), &name) };
            let function = function.ok()?.0 as usize;
            lock(&self.extensions).push((call, function));
            Some(function)
        })
    }

    /// With its address on the context's one device.
    pub fn addressable_buffer(&self, size: u64) -> Option<(Owned, Address)> {
        const CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT: u64 = 0x5000;
        let properties = [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0];
        // SAFETY: the list is whole, and the question is about the buffer that was just made.
        unsafe {
            let made = self.clCreateBufferWithProperties(
                self.context,
                Address::of(&properties),
                0,
                size,
                Address::NULL,
            );
            let buffer = self.own(made.ok()?, clReleaseMemObject);
            let addresses = self
                .clGetMemObjectInfo(buffer.handle, CL_MEM_DEVICE_ADDRESS_EXT)
                .words();
            Some((buffer, Address(*addresses.ok()?.first()?)))
        }
    }

    pub fn event(&self, handle: Handle) -> Owned {
        self.own(handle, clReleaseEvent)
    }

    /// A further reference to it.
    pub fn retained_event(&self, handle: Handle) -> Owned {
        // SAFETY: see the module's heading.
        _ = unsafe { self.clRetainEvent(handle) };
        self.event(handle)
    }

    /// Takes over a reference.
    pub fn own(&self, handle: Handle, release: CallId) -> Owned {
        self.objects.fetch_add(is_counted(release).into(), Relaxed);
        Owned {
            handle,
            release,
            driver: self.clone(),
        }
    }

    pub fn program(&self, source: &[u8]) -> Option<Owned> {
        let text = terminated(source);
        let strings = [Address::of(&text[..])];
        let (context, strings) = (self.context, Address::of(&strings));
        // SAFETY: there is one C string, so no lengths are needed.
        let made = unsafe { self.clCreateProgramWithSource(context, 1, strings, Address::NULL) };
        Some(self.own(made.ok()?, clReleaseProgram))
    }

    pub fn sub_buffer(&self, whole: Handle, flags: u64, region: [u64; 2]) -> Option<Owned> {
        let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, Address::of(&region));
        // SAFETY: see the module's heading.
        let made = unsafe { self.clCreateSubBuffer(whole, flags, kind, region) };
        Some(self.own(made.ok()?, clReleaseMemObject))
    }

    pub fn buffer(&self, flags: u64, size: u64, host: u64) -> Option<Owned> {
        // SAFETY: see the module's heading.
        let made = unsafe { self.clCreateBuffer(self.context, flags, size, Address(host)) };
        Some(self.own(made.ok()?, clReleaseMemObject))
    }

    /// The status comes apart, since a link that fails may still give a program, with its log.
    pub fn link(
        &self,
        device: Handle,
        options: &[u8],
        units: &[Handle],
    ) -> (Option<Owned>, Status) {
        let (options, mut status) = (terminated(options), Status(0));
        let (device, options) = (Address::of(&device).0, Address::of(&options[..]).0);
        let ([count, units], out) = (counted(units), Address::of_mut(&mut status.0).0);
        let arguments = [self.context.0, 1, device, options, count, units, 0, 0, out];
        // SAFETY: see the module's heading.
        let made = unsafe { self.invoke(clLinkProgram, &arguments) }.ok();
        let program = made.map(|it| self.own(Handle(it), clReleaseProgram));
        (program, status)
    }

    pub fn flush(&self, queue: Handle) {
        // SAFETY: see the module's heading.
        _ = unsafe { self.clFlush(queue) };
    }

    pub fn device_text(&self, device: Handle, name: u32) -> String {
        // SAFETY: see the module's heading.
        unsafe { self.clGetDeviceInfo(device, name).text() }.unwrap_or_default()
    }

    pub fn device_number(&self, device: Handle, name: u32) -> Option<u64> {
        // SAFETY: see the module's heading.
        unsafe { self.clGetDeviceInfo(device, name).number() }.ok()
    }

    pub fn memory_number(&self, memory: Handle, name: u32) -> Option<u64> {
        // SAFETY: see the module's heading.
        unsafe { self.clGetMemObjectInfo(memory, name).number() }.ok()
    }

    pub fn event_number(&self, event: Handle, name: u32) -> Option<u64> {
        // SAFETY: see the module's heading.
        unsafe { self.clGetEventInfo(event, name).number() }.ok()
    }
}

impl Owned {
    /// Of a program. `how` builds or compiles it.
    pub fn build(&self, how: CallId, device: Handle, options: &[u8]) -> Result<(), CallError> {
        let options = terminated(options);
        let (device, options) = (Address::of(&device).0, Address::of(&options[..]).0);
        // SAFETY: the program is this value's own, and both calls begin with these parameters.
        unsafe {
            self.driver
                .invoke(how, &[self.handle.0, 1, device, options])
        }
        .map(drop)
    }

    /// Of a program.
    pub fn kernel(&self, name: &str) -> Option<Owned> {
        let name = CString::new(name).ok()?;
        // SAFETY: the program is this value's own.
        let made = unsafe { self.driver.clCreateKernel(self.handle, &name) };
        Some(self.driver.own(made.ok()?, clReleaseKernel))
    }

    /// Of an event.
    pub fn wait(&self) -> Result<(), CallError> {
        // SAFETY: the event is this value's own.
        unsafe { self.driver.clWaitForEvents(&[self.handle]) }
    }

    /// Of an event: how its command has ended, if it does by then.
    pub fn ending_by(&self, deadline: Instant) -> Option<bool> {
        const SHORTEST_SLEEP: Duration = Duration::from_micros(50);
        const LONGEST_SLEEP: Duration = Duration::from_millis(2);
        let start = Instant::now();
        loop {
            let (ending, now) = (self.ending(), Instant::now());
            match (now - start) / 8 {
                _ if ending.is_some() || now >= deadline => return ending,
                pause if pause < SHORTEST_SLEEP => std::thread::yield_now(),
                pause => std::thread::sleep(pause.min(LONGEST_SLEEP)),
            }
        }
    }

    /// Of an event: None while its command has not ended, and then whether it succeeded.
    pub fn ending(&self) -> Option<bool> {
        let state = (self.driver).event_number(self.handle, CL_EVENT_COMMAND_EXECUTION_STATUS);
        let state = state.map_or(-1, |it| it as i32);
        (state <= 0).then_some(state == 0)
    }
}
