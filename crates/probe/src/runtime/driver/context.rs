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
use clwhy_api::queries::CL_EVENT_COMMAND_EXECUTION_STATUS;
use clwhy_api::{Address, Functions, Handle, Question, Status, counted};
use std::ffi::CString;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The way to one context. Unlike a call in progress, it also serves later and on other threads.
#[derive(Clone)]
pub struct ContextDriver {
    route: usize,
    pub context: u64,
    /// The programs and buffers that have been made this way, and are still held.
    objects: Arc<AtomicU32>,
}

/// A reference that ends when this is dropped.
pub struct Owned {
    pub handle: u64,
    release: CallId,
    driver: ContextDriver,
}

fn is_counted(release: CallId) -> bool {
    matches!(release, clReleaseMemObject | clReleaseProgram)
}

impl Drop for Owned {
    fn drop(&mut self) {
        self.driver.call(self.release, &[self.handle]);
        self.driver
            .objects
            .fetch_sub(is_counted(self.release).into(), Relaxed);
    }
}

pub fn address<T: ?Sized>(value: &T) -> u64 {
    Address::of(value).0
}

pub fn terminated(text: &[u8]) -> Vec<u8> {
    [text, b"\0"].concat()
}

impl Functions for ContextDriver {
    fn find(&self, call: CallId) -> Option<usize> {
        self.route().find(call)
    }

    unsafe fn enter(&self, function: usize, words: &[u64]) -> u64 {
        // SAFETY: the caller vouches for both.
        unsafe { self.route().enter(function, words) }
    }
}

impl ContextDriver {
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

    /// None if it fails. Missing arguments at the end are 0.
    pub fn call(&self, id: CallId, arguments: &[u64]) -> Option<u64> {
        // SAFETY: the arguments are as the module's heading says.
        unsafe { self.invoke(id, arguments) }.ok()
    }

    pub fn run(&self, id: CallId, arguments: &[u64]) -> Result<(), Status> {
        // SAFETY: as in `call`.
        let result = unsafe { self.invoke(id, arguments) };
        result.map(drop).map_err(|error| error.status)
    }

    fn ask(&self, id: CallId, leading: &[u64]) -> Question<'_, Self> {
        // SAFETY: as in `call`.
        unsafe { self.question(id, leading) }
    }

    fn route(&self) -> DriverRoute {
        DriverRoute {
            index: self.route,
            thread: Thread::attached().or_else(|| Thread::attach(Process::started)),
        }
    }

    /// Takes over a reference.
    pub fn event(&self, handle: u64) -> Owned {
        self.own(handle, clReleaseEvent)
    }

    pub fn create(&self, id: CallId, arguments: &[u64], release: CallId) -> Option<Owned> {
        Some(self.own(self.call(id, arguments)?, release))
    }

    fn own(&self, handle: u64, release: CallId) -> Owned {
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
        let (context, strings) = (Handle(self.context), Address::of(&strings));
        // SAFETY: there is one C string, so no lengths are needed.
        let made = unsafe { self.clCreateProgramWithSource(context, 1, strings, Address::NULL) };
        Some(self.own(made.ok()?.0, clReleaseProgram))
    }

    pub fn sub_buffer(&self, whole: u64, flags: u64, region: [u64; 2]) -> Option<Owned> {
        let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, Address::of(&region));
        // SAFETY: as in `call`.
        let made = unsafe { self.clCreateSubBuffer(Handle(whole), flags, kind, region) };
        Some(self.own(made.ok()?.0, clReleaseMemObject))
    }

    pub fn buffer(&self, flags: u64, size: u64, host: u64) -> Option<Owned> {
        // SAFETY: as in `call`.
        let made = unsafe { self.clCreateBuffer(Handle(self.context), flags, size, Address(host)) };
        Some(self.own(made.ok()?.0, clReleaseMemObject))
    }

    /// For a command whose last parameters are its wait list and its event, which this returns.
    pub fn enqueue(&self, id: CallId, leading: &[u64], waits: &[u64]) -> Result<Owned, Status> {
        let mut event = 0u64;
        let arguments = [leading, &counted(waits), &[&raw mut event as u64]].concat();
        self.run(id, &arguments).map(|()| self.event(event))
    }

    pub fn fill(
        &self,
        queue: u64,
        buffer: u64,
        byte: u8,
        bytes: Range<u64>,
        waits: &[u64],
    ) -> Option<Owned> {
        // Some drivers fill one pattern at a time.
        const WIDEST: u64 = 64;
        let width = 1 << (bytes.start | bytes.end | WIDEST).trailing_zeros();
        let (pattern, size) = ([byte; WIDEST as usize], bytes.end - bytes.start);
        let leading = [queue, buffer, address(&pattern), width, bytes.start, size];
        self.enqueue(clEnqueueFillBuffer, &leading, waits).ok()
    }

    /// An answer of up to 64 bits. `leading` ends with the query's name.
    pub fn number(&self, id: CallId, leading: &[u64]) -> Option<u64> {
        self.ask(id, leading).number().ok()
    }

    pub fn words(&self, id: CallId, leading: &[u64]) -> Vec<u64> {
        self.ask(id, leading).words().unwrap_or_default()
    }

    pub fn text(&self, id: CallId, leading: &[u64]) -> String {
        self.ask(id, leading).text().unwrap_or_default()
    }

    pub fn device_text(&self, device: u64, name: u32) -> String {
        self.text(clGetDeviceInfo, &[device, name.into()])
    }

    pub fn device_number(&self, device: u64, name: u32) -> Option<u64> {
        self.number(clGetDeviceInfo, &[device, name.into()])
    }
}

impl Owned {
    /// Of a program. `how` builds or compiles it.
    pub fn build(&self, how: CallId, device: u64, options: &[u8]) -> Result<(), Status> {
        let options = terminated(options);
        let arguments = [self.handle, 1, address(&device), address(&options[..])];
        self.driver.run(how, &arguments)
    }

    /// Of a program.
    pub fn kernel(&self, name: &str) -> Option<Owned> {
        let name = CString::new(name).ok()?;
        // SAFETY: the program is this value's own.
        let made = unsafe { self.driver.clCreateKernel(Handle(self.handle), &name) };
        Some(self.driver.own(made.ok()?.0, clReleaseKernel))
    }

    /// Of an event.
    pub fn wait(&self) -> Result<(), Status> {
        // SAFETY: the event is this value's own.
        unsafe { self.driver.clWaitForEvents(&[Handle(self.handle)]) }.map_err(|it| it.status)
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
        let question = [self.handle, CL_EVENT_COMMAND_EXECUTION_STATUS.into()];
        let state = self.driver.number(clGetEventInfo, &question);
        let state = state.map_or(-1, |it| it as i32);
        (state <= 0).then_some(state == 0)
    }
}
