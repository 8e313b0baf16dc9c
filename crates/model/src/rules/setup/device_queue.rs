use crate::rules::prelude::*;
use crate::state::objects::Queue;

page! {
    /// A queue that lives on the device is used by the host, or a queue of the host stands in for one.
    ///
    /// A queue that was created with `CL_QUEUE_ON_DEVICE` takes commands only from kernels.
    "device-queue", [CL_INVALID_COMMAND_QUEUE], ["clEnqueue*", "clFlush", "clFinish", "clSetDefaultDeviceCommandQueue"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum DeviceQueue {
    UsedByHost(Named),
    OfHost(Named),
    /// With the name of the queue's device.
    OfOtherDevice(Named, String),
}

/// For the queue that a call is made on.
#[inline]
pub fn check(queue: Ref<Queue>) -> Result<(), DeviceQueue> {
    fault_if(queue.on_device, || DeviceQueue::UsedByHost(queue.named()))
}

/// For a queue of the device `own` that is to be the default queue of `device`.
pub fn check_default(
    queue: Ref<Queue>,
    own: &DeviceFacts,
    device: Handle,
) -> Result<(), DeviceQueue> {
    fault_if(!queue.on_device, || DeviceQueue::OfHost(queue.named()))?;
    fault_if(own.handle != device, || {
        DeviceQueue::OfOtherDevice(queue.named(), own.name.clone())
    })
}

impl Rule for DeviceQueue {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::UsedByHost(queue) => Diagnosis::new(
                "is given a queue that lives on the device, which only kernels can use",
            )
            .at(queue.born, "created here, with CL_QUEUE_ON_DEVICE")
            .help("create a second queue without CL_QUEUE_ON_DEVICE for the host's commands"),
            Self::OfHost(queue) => Diagnosis::new(
                "is given a queue of the host, where it takes one that lives on the device",
            )
            .at(queue.born, "created here, without CL_QUEUE_ON_DEVICE")
            .help(
                "create the queue with CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE",
            ),
            Self::OfOtherDevice(queue, device) => {
                Diagnosis::new(format!("is given a queue of another device, \"{device}\""))
                    .created(queue)
                    .help("pass a queue that was created for the same device")
            }
        }
    }
}
