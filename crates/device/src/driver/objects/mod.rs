//! A context on one device and the objects in it. Each is released when dropped, and every
//! transfer blocks, so no host memory is lent beyond a call.

use super::functions::{CallFailure, EntryPoints, Info};
use super::platform::LiveDevice;
use clwhy_api::constants::CL_CONTEXT_PLATFORM;
use clwhy_api::queries::CL_PROGRAM_BUILD_LOG;
use clwhy_api::{Address, CallId, Functions, Handle, Question};
use clwhy_launch::NdRange;
use std::ffi::CString;

mod arguments;
mod programs;
mod timing;

pub use arguments::Block;
pub use timing::Mapping;

const NULL: Address = Address::NULL;

/// One reference to an object, with the functions and the device of its context.
struct Owned {
    cl: EntryPoints,
    device: Handle,
    handle: Handle,
    release: CallId,
}

impl Owned {
    fn sibling(&self, handle: Handle, release: CallId) -> Self {
        Self {
            handle,
            release,
            ..*self
        }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: each clRelease* takes one handle, and the reference is ours.
        let _ = unsafe { self.cl.invoke(self.release, &[self.handle.0]) };
    }
}

pub struct Context(Owned);

impl Context {
    pub fn new(LiveDevice { platform, handle }: LiveDevice) -> Result<Self, CallFailure> {
        let (cl, device, release) = (platform.functions, handle, CallId::clReleaseContext);
        let properties = [CL_CONTEXT_PLATFORM, platform.handle.0, 0];
        // SAFETY: the properties end in zero.
        let handle =
            unsafe { cl.clCreateContext(Address::of(&properties), &[device], NULL, NULL) }?;
        Ok(Self(Owned {
            cl,
            device,
            handle,
            release,
        }))
    }

    /// An in-order queue.
    pub fn queue(&self) -> Result<Queue, CallFailure> {
        self.queue_with(0)
    }

    fn queue_with(&self, flags: u64) -> Result<Queue, CallFailure> {
        let Self(it) = self;
        // SAFETY: the handles are live.
        let queue = unsafe { it.cl.clCreateCommandQueue(it.handle, it.device, flags) }?;
        Ok(Queue(it.sibling(queue, CallId::clReleaseCommandQueue)))
    }

    /// A buffer with no host pointer. `flags` may hold a vendor's own bits.
    pub fn buffer(&self, flags: u64, size: u64) -> Result<Buffer, CallFailure> {
        // SAFETY: the handle is live, and no memory is lent.
        let buffer = unsafe { self.0.cl.clCreateBuffer(self.0.handle, flags, size, NULL) }?;
        Ok(Buffer(self.0.sibling(buffer, CallId::clReleaseMemObject)))
    }

    /// A program that is not yet built.
    pub fn program(&self, source: &str) -> Result<Program, CallFailure> {
        let (cl, context, source) = (self.0.cl, self.0.handle, c_string(source));
        let texts = [source.as_ptr()];
        // SAFETY: there is one C string, so no lengths are needed.
        let made = unsafe { cl.clCreateProgramWithSource(context, 1, Address::of(&texts), NULL) }?;
        Ok(Program(self.0.sibling(made, CallId::clReleaseProgram)))
    }
}

/// A memory object, or a sampler.
pub struct Buffer(Owned);

pub struct Program(Owned);

impl Program {
    pub fn build(&self, options: &str) -> Result<(), CallFailure> {
        let (cl, program, device) = (self.0.cl, self.0.handle, self.0.device);
        // SAFETY: the handles are live.
        Ok(unsafe { cl.clBuildProgram(program, &[device], &c_string(options), NULL, NULL) }?)
    }

    /// Empty if the driver gives none.
    pub fn build_log(&self) -> String {
        let (cl, program, device) = (self.0.cl, self.0.handle, self.0.device);
        // SAFETY: the handles are live.
        let log = unsafe { cl.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG) };
        log.text().unwrap_or_default().trim().into()
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel, CallFailure> {
        // SAFETY: the handle is live.
        let kernel = unsafe { self.0.cl.clCreateKernel(self.0.handle, &c_string(name)) }?;
        Ok(Kernel(self.0.sibling(kernel, CallId::clReleaseKernel)))
    }
}

impl Info for Program {
    fn ask(&self, query: u32) -> Question<'_, EntryPoints> {
        // SAFETY: the handle is live.
        unsafe { self.0.cl.clGetProgramInfo(self.0.handle, query) }
    }
}

pub struct Kernel(Owned);

/// The queries of `clGetKernelWorkGroupInfo`.
impl Info for Kernel {
    fn ask(&self, query: u32) -> Question<'_, EntryPoints> {
        let Self(it) = self;
        // SAFETY: the handles are live.
        unsafe { it.cl.clGetKernelWorkGroupInfo(it.handle, it.device, query) }
    }
}

impl Kernel {
    pub fn set_buffer(&self, index: u32, buffer: &Buffer) -> Result<(), CallFailure> {
        self.set_value(index, &buffer.0.handle.0.to_ne_bytes())
    }

    /// Sets an argument that is passed by value, such as `&count.to_ne_bytes()`.
    pub fn set_value(&self, index: u32, value: &[u8]) -> Result<(), CallFailure> {
        let (size, value) = (value.len() as u64, Address::of(value));
        // SAFETY: the driver copies as many bytes as the slice has.
        Ok(unsafe { self.0.cl.clSetKernelArg(self.0.handle, index, size, value) }?)
    }
}

pub struct Queue(Owned);

impl Queue {
    pub fn write(&self, buffer: &Buffer, offset: u64, bytes: &[u8]) -> Result<(), CallFailure> {
        let (cl, queue, buffer) = (self.0.cl, self.0.handle, buffer.0.handle);
        let (size, from) = (bytes.len() as u64, Address::of(bytes));
        // SAFETY: the call blocks, and reads as many bytes as the slice has.
        Ok(unsafe { cl.clEnqueueWriteBuffer(queue, buffer, true, offset, size, from, &[], NULL) }?)
    }

    pub fn read(&self, buffer: &Buffer, offset: u64, bytes: &mut [u8]) -> Result<(), CallFailure> {
        let (cl, queue, buffer) = (self.0.cl, self.0.handle, buffer.0.handle);
        let (size, to) = (bytes.len() as u64, Address::of_mut(bytes));
        // SAFETY: the call blocks, and writes as many bytes as the slice has.
        Ok(unsafe { cl.clEnqueueReadBuffer(queue, buffer, true, offset, size, to, &[], NULL) }?)
    }

    /// Within one buffer.
    pub fn copy(
        &self,
        buffer: &Buffer,
        [from, to]: [u64; 2],
        size: u64,
    ) -> Result<(), CallFailure> {
        let (cl, queue, buffer) = (self.0.cl, self.0.handle, buffer.0.handle);
        // SAFETY: the handles are live.
        Ok(unsafe { cl.clEnqueueCopyBuffer(queue, buffer, buffer, from, to, size, &[], NULL) }?)
    }

    /// Enqueues `work_items` in one dimension, in groups of the driver's choosing.
    pub fn launch(&self, kernel: &Kernel, work_items: u64) -> Result<(), CallFailure> {
        self.launch_range(
            kernel,
            &NdRange {
                global: [work_items, 1, 1],
                local: None,
                ..NdRange::default()
            },
        )
    }

    pub fn launch_range(&self, kernel: &Kernel, range: &NdRange) -> Result<(), CallFailure> {
        self.enqueue(kernel, range, None)
    }

    fn enqueue(
        &self,
        kernel: &Kernel,
        range: &NdRange,
        event: Option<&mut Handle>,
    ) -> Result<(), CallFailure> {
        let event = event.map_or(NULL, Address::of_mut);
        let (cl, queue, kernel, count) = (
            self.0.cl,
            self.0.handle,
            kernel.0.handle,
            range.dimensions.min(3) as u32,
        );
        let offset = if range.offset == [0; 3] {
            NULL
        } else {
            Address::of(&range.offset)
        };
        let (global, local) = (
            Address::of(&range.global),
            range.local.as_ref().map_or(NULL, Address::of),
        );
        // SAFETY: each array has three sizes. What the kernel does is confined to a job.
        Ok(unsafe {
            cl.clEnqueueNDRangeKernel(queue, kernel, count, offset, global, local, &[], event)
        }?)
    }

    pub fn finish(&self) -> Result<(), CallFailure> {
        // SAFETY: the handle is live.
        Ok(unsafe { self.0.cl.clFinish(self.0.handle) }?)
    }
}

/// The text up to its first zero, as C would read it.
fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}
