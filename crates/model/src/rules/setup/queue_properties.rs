use crate::rules::prelude::*;
use clwhy_api::constants::*;

page! {
    /// A queue is asked for with properties that the device does not offer, or that need another.
    "queue-properties", [CL_INVALID_QUEUE_PROPERTIES, CL_INVALID_VALUE], ["clCreateCommandQueue*", "clSetCommandQueueProperty"],
    setup: "",
    wrong: "cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE_DEFAULT, 0};\nclCreateCommandQueueWithProperties(context, device, list, &status);",
    right: "cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};\nclCreateCommandQueueWithProperties(context, device, list, &status);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum QueueProperties {
    Needs {
        flag: u64,
        needed: u64,
    },
    NotOffered {
        device: String,
        missing: u64,
        offered: u64,
    },
    /// A priority or a throttle, by its key, with its value.
    Hint(u64, u64),
    HintOnDevice(u64),
    SizeOnHost(u64),
    Size {
        size: u64,
        limit: u64,
    },
}

pub fn check_hint(key: u64, value: u64, flags: u64) -> Result<(), QueueProperties> {
    let on_device = flags & CL_QUEUE_ON_DEVICE != 0;
    fault_if(on_device, || QueueProperties::HintOnDevice(key))?;
    let is_known = QUEUE_HINTS.name(value).is_some();
    fault_if(!is_known, || QueueProperties::Hint(key, value))
}

pub fn check_size(
    flags: u64,
    size: u64,
    limit: impl FnOnce() -> Option<u64>,
) -> Result<(), QueueProperties> {
    let on_host = flags & CL_QUEUE_ON_DEVICE == 0;
    fault_if(on_host, || QueueProperties::SizeOnHost(size))?;
    let exceeded = limit().filter(|limit| size > *limit);
    fault_if_some(exceeded, |limit| QueueProperties::Size { size, limit })
}

pub fn check(device: &str, flags: u64, offered: u64) -> Result<(), QueueProperties> {
    for (flag, needed) in [
        (CL_QUEUE_ON_DEVICE_DEFAULT, CL_QUEUE_ON_DEVICE),
        (CL_QUEUE_ON_DEVICE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
    ] {
        if flags & flag != 0 && flags & needed == 0 {
            return Err(QueueProperties::Needs { flag, needed });
        }
    }
    let placement = match offered {
        0 => 0,
        _ => CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT,
    };
    let missing = flags & !QUEUE_FLAGS.unknown_bits(flags) & !offered & !placement;
    fault_if(missing != 0, || QueueProperties::NotOffered {
        device: device.into(),
        missing,
        offered,
    })
}

impl Rule for QueueProperties {
    fn describe(&self) -> Diagnosis {
        let spell = |flags: &u64| QUEUE_FLAGS.spell_flags(*flags);
        match self {
            Self::Needs { flag, needed } => Diagnosis::new(format!("asks for {} without {}", spell(flag), spell(needed)))
                .help(format!("add {}, or leave both out for an ordinary queue", spell(needed))),
            Self::Hint(key, value) => Diagnosis::new(format!("is given {value} for {}", EXTENSION_PROPERTIES.spell(*key)))
                .help("pass one of its constants for high, medium and low, which are 1, 2 and 4"),
            Self::HintOnDevice(key) => Diagnosis::new(format!("gives {} to a queue on the device", EXTENSION_PROPERTIES.spell(*key)))
                .help("leave it out: only the host's queues take it"),
            Self::SizeOnHost(size) => Diagnosis::new(format!("gives a CL_QUEUE_SIZE of {size} to a queue of the host"))
                .help("leave it out: only a queue with CL_QUEUE_ON_DEVICE has a size"),
            Self::Size { size, limit } => Diagnosis::new(format!("asks for a queue of {}", bytes(*size)))
                .label(format!("CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE is {limit}"))
                .help("leave CL_QUEUE_SIZE out to get the size that the device prefers"),
            Self::NotOffered { device, missing, offered } => {
                Diagnosis::new(format!("asks for {}, which the device \"{device}\" does not offer", spell(missing)))
                    .cause(Cause::Environment)
                    .note(match offered {
                        0 => "it has no queues of this kind".into(),
                        _ => format!("for such a queue it offers {}", spell(offered)),
                    })
                    .help("ask CL_DEVICE_QUEUE_PROPERTIES or CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, and request only those")
            }
        }
    }
}
