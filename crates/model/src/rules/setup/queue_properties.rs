use crate::rules::prelude::*;
use clwhy_api::constants::*;

page! {
    /// A queue is asked for with properties that the device does not offer, or that need another.
    "queue-properties", [CL_INVALID_QUEUE_PROPERTIES, CL_INVALID_VALUE], ["clCreateCommandQueue*"],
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
    let placement = if offered == 0 {
        0
    } else {
        CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT
    };
    match flags & !QUEUE_FLAGS.unknown_bits(flags) & !offered & !placement {
        0 => Ok(()),
        missing => Err(QueueProperties::NotOffered {
            device: device.into(),
            missing,
            offered,
        }),
    }
}

impl Rule for QueueProperties {
    fn describe(&self) -> Diagnosis {
        let spell = |flags: &u64| QUEUE_FLAGS.spell_flags(*flags);
        match self {
            Self::Needs { flag, needed } => Diagnosis::new(format!("asks for {} without {}", spell(flag), spell(needed)))
                .help(format!("add {}, or leave both out for an ordinary queue", spell(needed))),
            Self::NotOffered { device, missing, offered } => {
                Diagnosis::new(format!("asks for {}, which the device \"{device}\" does not offer", spell(missing)))
                    .cause(Cause::Environment)
                    .note(format!("for such a queue it offers {}", spell(offered)))
                    .help("ask CL_DEVICE_QUEUE_PROPERTIES or CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, and request only those")
            }
        }
    }
}
