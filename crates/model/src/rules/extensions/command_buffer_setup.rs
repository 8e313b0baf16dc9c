use crate::rules::prelude::*;
use clwhy_api::constants::*;

page! {
    /// A command buffer is given queues, flags or a handle for later changes that it does not take.
    ///
    /// Without further extensions it belongs to one queue, its commands name no queue, and it runs on
    /// that queue or on another of the same device.
    "command-buffer-setup",
    [CL_INVALID_VALUE, CL_INVALID_COMMAND_QUEUE, CL_INCOMPATIBLE_COMMAND_QUEUE_KHR, CL_INVALID_DEVICE, CL_INVALID_PROPERTY],
    ["clCreateCommandBufferKHR", "clCommand*KHR", "clEnqueueCommandBufferKHR"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CommandBufferSetup {
    QueueCount {
        given: u32,
        needed: u32,
    },
    NamesQueue,
    MutableHandle,
    /// With the names of the queue's device and the buffer's.
    OtherDevice([String; 2]),
    /// The flags of the queue, and those of the buffer's own.
    OtherFlags([u64; 2]),
    /// The queue's flags, and those that the device requires.
    QueueFlags {
        given: u64,
        required: u64,
    },
    FlagsNotOffered(u64),
}

impl Rule for CommandBufferSetup {
    fn describe(&self) -> Diagnosis {
        const OWN_QUEUE: &str = "pass 0 and NULL to run it on the queue that it was created for";
        let spell = |flags: &u64| QUEUE_FLAGS.spell_flags(*flags);
        match self {
            Self::QueueCount { given, needed } => Diagnosis::new(format!("is given {}, where it takes {needed}", counted(*given, "queue")))
                .help("a command buffer keeps the number of its queues, and has several only with cl_khr_command_buffer_multi_device"),
            Self::NamesQueue => Diagnosis::new("is given a command_queue, which needs cl_khr_command_buffer_multi_device")
                .help("pass NULL: the command goes to the buffer's own queue"),
            Self::MutableHandle => Diagnosis::new("is given a mutable_handle for a command that cannot be changed")
                .help("pass NULL; only a launch has one, with cl_khr_command_buffer_mutable_dispatch"),
            Self::OtherDevice([given, own]) => Diagnosis::new(format!("is given a queue of \"{given}\" for commands that were recorded for another device, \"{own}\"")).help(OWN_QUEUE),
            Self::OtherFlags([given, own]) => Diagnosis::new(format!("is given a queue with the properties {}, but the buffer's own queue has {}", spell(given), spell(own))).help(OWN_QUEUE),
            Self::QueueFlags { given, required } => Diagnosis::new(format!("is given a queue with the properties {}, which the device's command buffers do not work with", spell(given)))
                .note(format!("CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR is {}", spell(required)))
                .help("use a queue that has just the required properties"),
            Self::FlagsNotOffered(flags) => Diagnosis::new(format!("asks for {}, which the device does not offer in full", COMMAND_BUFFER_FLAGS.spell_flags(*flags)))
                .cause(Cause::Environment)
                .help("ask CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR and the extensions first, or pass no flags"),
        }
    }
}
