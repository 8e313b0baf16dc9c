use super::{Buffer, Queue, refused};
use crate::error::Result;
use opencl3::kernel::{self as api, set_kernel_arg};
use opencl3::types::cl_kernel;
use std::marker::PhantomData;
use std::ptr;

/// The caller's kernel. It may move to another thread while the caller waits, but is never shared.
pub struct Kernel<'a>(cl_kernel, PhantomData<&'a ()>);

// SAFETY: a kernel belongs to no thread. Only setting its arguments from two at once is unsafe.
unsafe impl Send for Kernel<'_> {}

impl<'a> Kernel<'a> {
    pub fn new(kernel: &'a api::Kernel) -> Self {
        Self(kernel.get(), PhantomData)
    }

    pub fn get(&self) -> cl_kernel {
        self.0
    }

    pub fn parameters(&self) -> Result<usize> {
        let count = api::get_kernel_info(self.0, api::CL_KERNEL_NUM_ARGS);
        Ok(count.map_err(refused("clGetKernelInfo"))?.to_uint() as usize)
    }

    /// The first side of its `reqd_work_group_size`.
    pub fn required_local_size(&self, queue: &Queue) -> Result<Option<usize>> {
        let name = api::CL_KERNEL_COMPILE_WORK_GROUP_SIZE;
        let answer = api::get_kernel_work_group_info(self.0, queue.device_id(), name);
        let sides = (answer.map_err(refused("clGetKernelWorkGroupInfo"))?).to_vec_size();
        Ok(sides.first().copied().filter(|side| *side > 0))
    }

    pub fn set_buffer(&self, index: usize, buffer: Option<&Buffer>) -> Result<()> {
        let handle = buffer.map_or(0, |buffer| buffer.get().expose_provenance());
        self.set_value(index, &handle.to_ne_bytes())
    }

    pub fn set_value(&self, index: usize, value: &[u8]) -> Result<()> {
        self.set(index, value.len(), value.as_ptr())
    }

    pub fn set_local(&self, index: usize, bytes: usize) -> Result<()> {
        self.set(index, bytes, ptr::null())
    }

    fn set(&self, index: usize, size: usize, value: *const u8) -> Result<()> {
        // SAFETY: the value is null or has that size. Whoever runs the kernel vouches for its type.
        unsafe { set_kernel_arg(self.0, index as u32, size, value.cast()) }
            .map_err(refused("clSetKernelArg"))
    }
}
