use super::{Handle, refused};
use crate::error::{Error, Mistake, Refusal, Result};
use opencl3::command_queue::{self as api, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use opencl3::context::context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device};
use opencl3::error_codes::{CL_INVALID_CONTEXT, CL_OUT_OF_RESOURCES, ClError};
use opencl3::types::{cl_command_queue, cl_context, cl_device_id};
use std::sync::Arc;

/// A queue, with its context and what is known of its device.
#[derive(Debug)]
pub struct Queue {
    queue: Handle,
    context: Arc<Handle>,
    pub is_out_of_order: bool,
    pub device: Facts,
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// The device's handle, as a number that threads can share.
    pub id: usize,
    pub memory: u64,
    pub max_allocation: usize,
    /// Of a sub-buffer's origin, in bytes.
    pub alignment: usize,
    pub parameter_space: usize,
    pub pointer_size: usize,
    pub is_cpu: bool,
    pub shares_host_memory: bool,
}

impl Facts {
    fn of(id: cl_device_id) -> Result<Self, ClError> {
        let device = Device::new(id);
        let is_cpu = device.dev_type()? & CL_DEVICE_TYPE_CPU != 0;
        Ok(Self {
            id: id as usize,
            memory: device.global_mem_size()?,
            max_allocation: usize::try_from(device.max_mem_alloc_size()?).unwrap_or(usize::MAX),
            alignment: (device.mem_base_addr_align()? as usize / 8).max(1),
            parameter_space: device.max_parameter_size()?,
            pointer_size: device.address_bits()? as usize / 8,
            is_cpu,
            shares_host_memory: is_cpu || device.host_unified_memory()?,
        })
    }
}

impl Queue {
    pub fn share(queue: &CommandQueue) -> Result<Self> {
        let asked = |error: ClError| refused("clGetCommandQueueInfo")(error.0);
        let context = queue.context().map_err(asked)?;
        let device = queue.device().map_err(asked)?;
        let properties = queue.properties().map_err(asked)?;
        let device = Facts::of(device).map_err(|error| refused("clGetDeviceInfo")(error.0))?;
        // SAFETY: the queue is alive, and keeps its context so.
        unsafe { context::retain_context(context) }.map_err(|status| match status {
            CL_INVALID_CONTEXT => Mistake::ContextReleased.into(),
            _ => refused("clRetainContext")(status),
        })?;
        let context = Arc::new(Handle::new(context, context::release_context));
        // SAFETY: the queue is alive.
        unsafe { api::retain_command_queue(queue.get()) }
            .map_err(refused("clRetainCommandQueue"))?;
        Ok(Self {
            queue: Handle::new(queue.get(), api::release_command_queue),
            context,
            is_out_of_order: properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
            device,
        })
    }

    /// A new in-order queue on the same device.
    pub fn sibling(&self) -> Result<Self> {
        // SAFETY: the device belongs to the context, which is alive.
        let queue = unsafe { api::create_command_queue(self.context(), self.device_id(), 0) };
        let queue = queue.map_err(refused("clCreateCommandQueue"))?;
        Ok(Self {
            queue: Handle::new(queue, api::release_command_queue),
            context: self.context.clone(),
            is_out_of_order: false,
            device: self.device,
        })
    }

    /// Whether the other's buffers can be used here without moving.
    pub fn is_beside(&self, other: &Self) -> bool {
        self.context() == other.context() && self.device.id == other.device.id
    }

    /// Lets the commands of another queue end before this one's next.
    pub fn catch_up_with(&self, other: &Self) -> Result<()> {
        match self.get() == other.get() {
            true => Ok(()),
            false => other.finish(),
        }
    }

    pub fn flush(&self) -> Result<()> {
        api::flush(self.get()).map_err(|status| self.judge("clFlush", status))
    }

    pub fn finish(&self) -> Result<()> {
        api::finish(self.get()).map_err(|status| self.judge_wait("clFinish", status))
    }

    /// NVIDIA answers `CL_OUT_OF_RESOURCES` after a kernel's fault too, but then the queue is dead.
    pub(super) fn judge(&self, call: &'static str, status: i32) -> Error {
        let refusal = Refusal { call, status };
        if status == CL_OUT_OF_RESOURCES && api::finish(self.get()).is_err() {
            return Error::Device(refusal);
        }
        refusal.into()
    }

    /// A wait has no argument to get wrong, whatever its status says.
    pub(super) fn judge_wait(&self, call: &'static str, status: i32) -> Error {
        match self.judge(call, status) {
            Error::Bug(_) => Error::Device(Refusal { call, status }),
            other => other,
        }
    }

    pub(super) fn get(&self) -> cl_command_queue {
        self.queue.object
    }

    pub(super) fn context(&self) -> cl_context {
        self.context.object
    }

    pub(super) fn device_id(&self) -> cl_device_id {
        self.device.id as cl_device_id
    }
}
