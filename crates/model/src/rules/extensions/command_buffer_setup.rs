use crate::lock;
use crate::rules::prelude::*;
use crate::state::objects::Queue;
use CommandBufferSetup::*;
use clwhy_api::constants::*;
use clwhy_api::queries::CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR;
use clwhy_api::status::CL_INVALID_PROPERTY;

page! {
    /// A command buffer is given queues, flags or a handle for later changes that it does not take.
    ///
    /// Without further extensions it belongs to one queue, its commands name no queue, and it runs on
    /// that queue or on another of the same device.
    "command-buffer-setup",
    [CL_INVALID_VALUE, CL_INVALID_COMMAND_QUEUE, CL_INCOMPATIBLE_COMMAND_QUEUE_KHR, CL_INVALID_DEVICE, CL_INVALID_PROPERTY],
    ["clCreateCommandBufferKHR", "clCommand*KHR", "clEnqueueCommandBufferKHR"],
}

const MULTI_DEVICE: &str = "cl_khr_command_buffer_multi_device";
const MUTABLE_DISPATCH: &str = "cl_khr_command_buffer_mutable_dispatch";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CommandBufferSetup {
    /// How many are given, and how many it takes.
    QueueCount(u32, u32),
    NamesQueue,
    MutableHandle,
    /// With the names of the queue's device and the buffer's.
    OtherDevice([String; 2]),
    /// The flags of the queue, and those of the buffer's own.
    OtherFlags([u64; 2]),
    /// The queue's flags, and those that the device requires.
    QueueFlags([u64; 2]),
    FlagsNotOffered(u64),
}

type SetupResult = Result<(), CommandBufferSetup>;

/// For a new buffer with so many queues.
pub fn check_new(given: u32, offers: impl Fn(&str) -> bool) -> SetupResult {
    fault_if(given > 1 && !offers(MULTI_DEVICE), || QueueCount(given, 1))
}

/// For a new buffer that the driver has refused with this status.
pub fn check_flags(flags: u64, status: Status, offers: impl Fn(&str) -> bool) -> SetupResult {
    let lacks_mutable = flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0 && !offers(MUTABLE_DISPATCH);
    fault_if(status == CL_INVALID_PROPERTY || lacks_mutable, || {
        FlagsNotOffered(flags)
    })
}

/// For a new buffer whose queue the driver has refused.
pub fn check_queue(driver: &dyn Driver, queue: Ref<Queue>, device: Handle) -> SetupResult {
    let query = CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR;
    let given = *lock(&queue.flags);
    match given.zip(driver.ask(device).number(query)) {
        Some((given, required)) if given != required => Err(QueueFlags([given, required])),
        _ => Ok(()),
    }
}

/// For the queue that a recorded command names.
pub fn check_named_queue(queue: Handle, offers: impl Fn(&str) -> bool) -> SetupResult {
    fault_if(!queue.is_null() && !offers(MULTI_DEVICE), || NamesQueue)
}

pub fn check_mutable(call: CallId, handle: Address, offers: impl Fn(&str) -> bool) -> SetupResult {
    let is_mutable = || call == CallId::clCommandNDRangeKernelKHR && offers(MUTABLE_DISPATCH);
    fault_if(!handle.is_null() && !is_mutable(), || MutableHandle)
}

/// For the queues that a run names in place of the buffer's own.
pub fn check_queue_count(given: u32, needed: u32) -> SetupResult {
    fault_if(given != 0 && given != needed, || QueueCount(given, needed))
}

pub fn check_same_device(devices @ [given, own]: [&DeviceFacts; 2]) -> SetupResult {
    fault_if(given.handle != own.handle, || {
        OtherDevice(devices.map(|it| it.name.clone()))
    })
}

/// The revisions differ on how alike two queues must be, so this only explains a refusal.
pub fn check_same_flags(queues: [Ref<Queue>; 2]) -> SetupResult {
    match queues.map(|it| *lock(&it.flags)) {
        [Some(given), Some(own)] if given != own => Err(OtherFlags([given, own])),
        _ => Ok(()),
    }
}

impl Rule for CommandBufferSetup {
    fn describe(&self) -> Diagnosis {
        const OWN_QUEUE: &str = "pass 0 and NULL to run it on the queue that it was created for";
        let spell = |flags: &u64| QUEUE_FLAGS.spell_flags(*flags);
        match self {
            Self::QueueCount(given, needed) => Diagnosis::new(format!("is given {}, where it takes {needed}", counted(*given, "queue")))
                .help("a command buffer keeps the number of its queues, and has several only with cl_khr_command_buffer_multi_device"),
            Self::NamesQueue => Diagnosis::new("is given a command_queue, which needs cl_khr_command_buffer_multi_device")
                .help("pass NULL: the command goes to the buffer's own queue"),
            Self::MutableHandle => Diagnosis::new("is given a mutable_handle for a command that cannot be changed")
                .help("pass NULL; only a launch has one, with cl_khr_command_buffer_mutable_dispatch"),
            Self::OtherDevice([given, own]) => Diagnosis::new(format!("is given a queue of \"{given}\" for commands that were recorded for another device, \"{own}\"")).help(OWN_QUEUE),
            Self::OtherFlags([given, own]) => Diagnosis::new(format!("is given a queue with the properties {}, but the buffer's own queue has {}", spell(given), spell(own))).help(OWN_QUEUE),
            Self::QueueFlags([given, required]) => Diagnosis::new(format!("is given a queue with the properties {}, which the device's command buffers do not work with", spell(given)))
                .note(format!("CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR is {}", spell(required)))
                .help("use a queue that has just the required properties"),
            Self::FlagsNotOffered(flags) => Diagnosis::new(format!("asks for {}, which the device does not offer in full", COMMAND_BUFFER_FLAGS.spell_flags(*flags)))
                .cause(Cause::Environment)
                .help("ask CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR and the extensions first, or pass no flags"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_launch_can_be_mutable_and_only_with_the_extension() {
        let (launch, handle) = (CallId::clCommandNDRangeKernelKHR, Address(8));
        assert!(check_mutable(launch, handle, |_| true).is_ok());
        assert!(check_mutable(launch, handle, |_| false).is_err());
        assert!(check_mutable(launch, Address::NULL, |_| false).is_ok());
        assert!(check_mutable(CallId::clCommandFillBufferKHR, handle, |_| true).is_err());
    }
}
