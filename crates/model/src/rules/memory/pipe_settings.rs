use crate::rules::general::unsupported_feature::HOST_PIPES;
use crate::rules::prelude::*;
use clwhy_api::constants::*;

page! {
    /// A pipe is asked for with flags or properties that pipes do not take, or with packets that are too large.
    "pipe-settings", [CL_INVALID_VALUE, CL_INVALID_PIPE_SIZE], ["clCreatePipe"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum PipeSettings {
    Flags(u64),
    Properties,
    Packet { size: u32, limit: u64 },
}

/// `limit` is 0 or None where there are no pipes.
pub fn check(
    flags: u64,
    has_properties: bool,
    size: u32,
    limit: Option<u64>,
    offers: impl Fn(&str) -> bool,
) -> Result<(), PipeSettings> {
    let mut foreign =
        flags & !(CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS) & !MEM_FLAGS.unknown_bits(flags);
    if foreign != 0 && offers(HOST_PIPES) {
        foreign &= !(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY);
    }
    match limit {
        _ if foreign != 0 => Err(PipeSettings::Flags(foreign)),
        Some(limit @ 1..) if u64::from(size) > limit => Err(PipeSettings::Packet { size, limit }),
        _ if has_properties => Err(PipeSettings::Properties),
        _ => Ok(()),
    }
}

impl Rule for PipeSettings {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Flags(flags) => Diagnosis::new(format!("is given {}, which a pipe does not take", MEM_FLAGS.spell_flags(*flags)))
                .help("pass 0: each kernel's parameter says whether it reads or writes the pipe"),
            Self::Properties => Diagnosis::new("is given a list of properties, of which a pipe has none").help("pass NULL for properties"),
            Self::Packet { size, limit } => Diagnosis::new(format!("asks for packets of {}", bytes(*size)))
                .label(format!("CL_DEVICE_PIPE_MAX_PACKET_SIZE is {limit}"))
                .help("send the data in several packets; check that the size and the number of packets are not swapped"),
        }
    }
}
