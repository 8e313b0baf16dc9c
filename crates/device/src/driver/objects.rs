//! A context on one device and the objects in it. Each is released when dropped, and every
//! transfer blocks, so no host memory is lent beyond a call.

use super::calls::{self, Functions, Raw, call};
use super::{Device, Failure, Info};
use clwhy_api::CallId;
use clwhy_api::constants::CL_CONTEXT_PLATFORM;
use clwhy_api::queries::CL_PROGRAM_BUILD_LOG;
use std::ffi::CString;
use std::ptr::{null, null_mut};

const BLOCKING: u32 = 1;

/// One reference to an object.
struct Owned {
    functions: Functions,
    handle: Raw,
    release: CallId,
}

impl Owned {
    fn sibling(&self, handle: Raw, release: CallId) -> Self {
        Self {
            functions: self.functions,
            handle,
            release,
        }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        type Release = unsafe extern "C" fn(Raw) -> i32;
        if let Ok(release) = self.functions.find(self.release) {
            // SAFETY: each clRelease* has this signature, and the reference is ours.
            unsafe { std::mem::transmute::<Raw, Release>(release)(self.handle) };
        }
    }
}

pub struct Context {
    owned: Owned,
    device: Raw,
}

impl Context {
    pub fn new(device: Device) -> Result<Self, Failure> {
        let functions = device.platform.functions;
        let platform = device.platform.handle as usize;
        let properties = [CL_CONTEXT_PLATFORM as usize, platform, 0];
        // SAFETY: the properties end in zero, and the list has one device.
        let handle = unsafe {
            call!(functions, clCreateContext(properties.as_ptr() => *const usize, 1 => u32,
                &device.handle => *const Raw, null_mut() => Raw, null_mut() => Raw) -> Raw)
        }?;
        let owned = Owned {
            functions,
            handle,
            release: CallId::clReleaseContext,
        };
        let device = device.handle;
        Ok(Self { owned, device })
    }

    /// An in-order queue.
    pub fn queue(&self) -> Result<Queue, Failure> {
        let context = &self.owned;
        // SAFETY: the handles are live.
        let handle = unsafe {
            call!(context.functions, clCreateCommandQueue(context.handle => Raw,
                self.device => Raw, 0 => u64) -> Raw)
        }?;
        Ok(Queue(
            context.sibling(handle, CallId::clReleaseCommandQueue),
        ))
    }

    /// A buffer with no host pointer. `flags` may hold a vendor's own bits.
    pub fn buffer(&self, flags: u64, size: usize) -> Result<Buffer, Failure> {
        let context = &self.owned;
        // SAFETY: the handle is live, and no memory is lent.
        let handle = unsafe {
            call!(context.functions, clCreateBuffer(context.handle => Raw, flags => u64,
                size => usize, null_mut() => Raw) -> Raw)
        }?;
        Ok(Buffer(context.sibling(handle, CallId::clReleaseMemObject)))
    }

    /// A program that is not yet built.
    pub fn program(&self, source: &str) -> Result<Program, Failure> {
        let context = &self.owned;
        let source = c_string(source);
        // SAFETY: there is one C string, so no lengths are needed.
        let handle = unsafe {
            call!(context.functions, clCreateProgramWithSource(context.handle => Raw, 1 => u32,
                &source.as_ptr() => *const *const std::ffi::c_char, null() => *const usize) -> Raw)
        }?;
        let owned = context.sibling(handle, CallId::clReleaseProgram);
        let device = self.device;
        Ok(Program { owned, device })
    }
}

pub struct Buffer(Owned);

pub struct Program {
    owned: Owned,
    device: Raw,
}

impl Program {
    pub fn build(&self, options: &str) -> Result<(), Failure> {
        let options = c_string(options);
        // SAFETY: the list has one device, and the options are a C string.
        unsafe {
            call!(self.owned.functions, clBuildProgram(self.owned.handle => Raw, 1 => u32,
                &self.device => *const Raw, options.as_ptr() => *const std::ffi::c_char,
                null_mut() => Raw, null_mut() => Raw))
        }
    }

    /// Empty if the driver gives none.
    pub fn build_log(&self) -> String {
        // SAFETY: `answer` passes as much room as it states.
        let log = calls::answer(|room, value, size| unsafe {
            call!(self.owned.functions, clGetProgramBuildInfo(self.owned.handle => Raw,
                self.device => Raw, CL_PROGRAM_BUILD_LOG => u32, room => usize, value => Raw,
                size => *mut usize))
        });
        calls::text(&log.unwrap_or_default())
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel, Failure> {
        let name = c_string(name);
        // SAFETY: the name is a C string.
        let handle = unsafe {
            call!(self.owned.functions, clCreateKernel(self.owned.handle => Raw,
                name.as_ptr() => *const std::ffi::c_char) -> Raw)
        }?;
        let owned = self.owned.sibling(handle, CallId::clReleaseKernel);
        Ok(Kernel(owned, self.device))
    }
}

impl Info for Program {
    fn info(&self, query: u32) -> Result<Vec<u8>, Failure> {
        // SAFETY: `answer` passes as much room as it states.
        calls::answer(|room, value, size| unsafe {
            call!(self.owned.functions, clGetProgramInfo(self.owned.handle => Raw, query => u32,
                room => usize, value => Raw, size => *mut usize))
        })
    }
}

/// With its device.
pub struct Kernel(Owned, Raw);

/// The queries of `clGetKernelWorkGroupInfo`.
impl Info for Kernel {
    fn info(&self, query: u32) -> Result<Vec<u8>, Failure> {
        // SAFETY: `answer` passes as much room as it states.
        calls::answer(|room, value, size| unsafe {
            call!(self.0.functions, clGetKernelWorkGroupInfo(self.0.handle => Raw, self.1 => Raw,
                query => u32, room => usize, value => Raw, size => *mut usize))
        })
    }
}

impl Kernel {
    pub fn set_buffer(&self, index: u32, buffer: &Buffer) -> Result<(), Failure> {
        self.set_value(index, &(buffer.0.handle as usize).to_ne_bytes())
    }

    /// Sets an argument that is passed by value, such as `&count.to_ne_bytes()`.
    pub fn set_value(&self, index: u32, value: &[u8]) -> Result<(), Failure> {
        // SAFETY: the driver copies as many bytes as the slice has.
        unsafe {
            call!(self.0.functions, clSetKernelArg(self.0.handle => Raw, index => u32,
                value.len() => usize, value.as_ptr() => *const u8))
        }
    }
}

pub struct Queue(Owned);

impl Queue {
    pub fn write(&self, buffer: &Buffer, offset: usize, bytes: &[u8]) -> Result<(), Failure> {
        // SAFETY: the call blocks, and reads as many bytes as the slice has.
        unsafe {
            call!(self.0.functions, clEnqueueWriteBuffer(self.0.handle => Raw,
                buffer.0.handle => Raw, BLOCKING => u32, offset => usize, bytes.len() => usize,
                bytes.as_ptr() => *const u8, 0 => u32, null_mut() => Raw, null_mut() => Raw))
        }
    }

    pub fn read(&self, buffer: &Buffer, offset: usize, bytes: &mut [u8]) -> Result<(), Failure> {
        // SAFETY: the call blocks, and writes as many bytes as the slice has.
        unsafe {
            call!(self.0.functions, clEnqueueReadBuffer(self.0.handle => Raw,
                buffer.0.handle => Raw, BLOCKING => u32, offset => usize, bytes.len() => usize,
                bytes.as_mut_ptr() => *mut u8, 0 => u32, null_mut() => Raw, null_mut() => Raw))
        }
    }

    /// Enqueues `work_items` in one dimension, in groups of the driver's choosing.
    pub fn launch(&self, kernel: &Kernel, work_items: usize) -> Result<(), Failure> {
        // SAFETY: one size serves one dimension. What the kernel does is confined to a job.
        unsafe {
            call!(self.0.functions, clEnqueueNDRangeKernel(self.0.handle => Raw,
                kernel.0.handle => Raw, 1 => u32, null() => *const usize,
                &work_items => *const usize, null() => *const usize, 0 => u32, null_mut() => Raw,
                null_mut() => Raw))
        }
    }

    pub fn finish(&self) -> Result<(), Failure> {
        // SAFETY: the handle is live.
        unsafe { call!(self.0.functions, clFinish(self.0.handle => Raw)) }
    }
}

/// The text up to its first zero, as C would read it.
fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}
