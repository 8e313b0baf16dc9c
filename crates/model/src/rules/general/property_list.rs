use super::invalid_constant::known_elsewhere;
use crate::rules::prelude::*;
use clwhy_api::additions::{ADDED_CONTEXT_KEYS, ADDED_MEMORY_KEYS, ADDED_QUEUE_KEYS, Additions};
use clwhy_api::constants::*;
use clwhy_api::queries::*;

page! {
    /// A list of properties has a key that the call does not know, or the same key twice.
    ///
    /// Such a list is keys and values in turn, and ends with a key of 0. Without that zero the driver
    /// reads on into whatever follows.
    "property-list", [CL_INVALID_PROPERTY, CL_INVALID_VALUE],
    ["clCreateContext*", "clCreate*WithProperties", "clGetGLContextInfoKHR", "clCreateCommandBufferKHR", "clCommand*KHR", "cl*MemAllocINTEL"],
    setup: "",
    wrong: "cl_queue_properties list[] = {CL_QUEUE_PROFILING_ENABLE, 0, 0};\nclCreateCommandQueueWithProperties(context, device, list, &status);",
    right: "cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};\nclCreateCommandQueueWithProperties(context, device, list, &status);",
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum PropertyOwner {
    Context,
    Queue,
    Sampler,
    Memory,
    Usm,
    CommandBuffer,
    /// That of a command in a command buffer.
    Command,
}

/// Every key of OpenCL and its extensions is at least this.
const LEAST_KEY: u64 = 0x1000;

impl PropertyOwner {
    /// The call's list, and the position of that parameter.
    pub fn taken_by(call: CallId) -> Option<(Self, usize)> {
        use CallId::*;
        Some(match call.core() {
            clCreateContext | clCreateContextFromType | clGetGLContextInfoKHR => (Self::Context, 0),
            clCreateCommandQueueWithProperties => (Self::Queue, 2),
            clCreateSamplerWithProperties => (Self::Sampler, 1),
            clCreateBufferWithProperties | clCreateImageWithProperties => (Self::Memory, 1),
            clHostMemAllocINTEL => (Self::Usm, 1),
            clDeviceMemAllocINTEL | clSharedMemAllocINTEL => (Self::Usm, 2),
            clCreateCommandBufferKHR => (Self::CommandBuffer, 2),
            _ => return None,
        })
    }

    /// Those that need no further extension.
    fn keys(self) -> Vec<u64> {
        let queries: &[u32] = match self {
            Self::Context => return CONTEXT_PROPERTIES.0.iter().map(|(key, _)| *key).collect(),
            Self::CommandBuffer => return vec![CL_COMMAND_BUFFER_FLAGS_KHR],
            Self::Queue => &[CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE],
            Self::Sampler => &[
                CL_SAMPLER_NORMALIZED_COORDS,
                CL_SAMPLER_ADDRESSING_MODE,
                CL_SAMPLER_FILTER_MODE,
            ],
            Self::Usm => &[CL_MEM_ALLOC_FLAGS_INTEL],
            Self::Memory | Self::Command => &[],
        };
        queries.iter().map(|key| u64::from(*key)).collect()
    }

    /// Drivers take these under more names than one, so the lack of the extension only explains a refusal.
    fn additions(self) -> &'static Additions {
        match self {
            Self::Context => &ADDED_CONTEXT_KEYS,
            Self::Queue => &ADDED_QUEUE_KEYS,
            Self::Memory | Self::Usm => &ADDED_MEMORY_KEYS,
            _ => &Additions::NONE,
        }
    }

    /// The extension without which this key is surely wrong.
    fn extension(self, key: u64) -> Option<&'static str> {
        Some(match (self, key) {
            (Self::Queue, CL_QUEUE_PRIORITY_KHR) => "cl_khr_priority_hints",
            (Self::Queue, CL_QUEUE_THROTTLE_KHR) => "cl_khr_throttle_hints",
            (Self::Queue, CL_QUEUE_FAMILY_INTEL | CL_QUEUE_INDEX_INTEL) => {
                "cl_intel_command_queue_families"
            }
            (Self::Sampler, CL_SAMPLER_MIP_FILTER_MODE_KHR..=CL_SAMPLER_LOD_MAX_KHR) => {
                "cl_khr_mipmap_image"
            }
            (Self::CommandBuffer, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR)
            | (
                Self::Command,
                CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR | CL_MUTABLE_DISPATCH_ASSERTS_KHR,
            ) => "cl_khr_command_buffer_mutable_dispatch",
            _ => return None,
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PropertyList {
    list: PropertyOwner,
    /// Of the key, counted in words.
    position: usize,
    key: u64,
    repeated: bool,
}

fn check(
    list: PropertyOwner,
    properties: impl Iterator<Item = (u64, u64)>,
    is_key: impl Fn(u64) -> bool,
) -> Result<(), PropertyList> {
    let mut seen = smallvec::SmallVec::<[u64; 8]>::new();
    for (key, _) in properties {
        let repeated = seen.contains(&key);
        fault_if(repeated || !is_key(key), || PropertyList {
            list,
            position: 2 * seen.len(),
            key,
            repeated,
        })?;
        seen.push(key);
        // A list of devices follows this key, so the words are no longer pairs.
        if key == CL_MEM_DEVICE_HANDLE_LIST_KHR {
            break;
        }
    }
    Ok(())
}

/// What no extension allows.
pub fn check_certain(
    list: PropertyOwner,
    properties: impl Iterator<Item = (u64, u64)>,
    offers: impl Fn(&str) -> bool,
) -> Result<(), PropertyList> {
    check(list, properties, |key| {
        key >= LEAST_KEY && list.extension(key).is_none_or(&offers)
    })
}

/// Takes a key that clwhy does not know for wrong.
pub fn check_known(
    list: PropertyOwner,
    properties: impl Iterator<Item = (u64, u64)>,
    offers: impl Fn(&str) -> bool,
) -> Result<(), PropertyList> {
    check(list, properties, |key| {
        list.keys().contains(&key)
            || list.extension(key).is_some_and(&offers)
            || list.additions().is_offered(key, &offers)
    })
}

impl Rule for PropertyList {
    fn describe(&self) -> Diagnosis {
        let Self { position, key, .. } = *self;
        let spell = |key| known_elsewhere(key).map_or_else(|| format!("{key:#x}"), str::to_owned);
        let is_flag = self.list == PropertyOwner::Queue && QUEUE_FLAGS.unknown_bits(key) == 0;
        let added = self.list.additions().find(key);
        let mut given = added.map_or_else(|| spell(key), |it| it.name.into());
        let place = format!("properties[{position}]");
        if self.repeated {
            let message = format!("is given the key {given} twice, the second time at {place}");
            let help = "give each key once; combine flags with `|` in one value";
            return Diagnosis::new(message).help(help);
        }
        if let Some(extension) = self.list.extension(key) {
            let message = format!("is given {given} at {place}, but the device lacks {extension}");
            let help = "pass it only where CL_DEVICE_EXTENSIONS has that extension";
            return Diagnosis::new(message).cause(Cause::Environment).help(help);
        }
        if let Some(added) = added {
            let message = format!("is given {given} at {place}, which this driver does not take");
            let help = format!(
                "pass it only where CL_DEVICE_EXTENSIONS has {}",
                added.extension
            );
            return Diagnosis::new(message).cause(Cause::Environment).help(help);
        }
        let help = if is_flag {
            given = QUEUE_FLAGS.spell_flags(key);
            format!("flags are the value of a key: {{CL_QUEUE_PROPERTIES, {given}, 0}}")
        } else if position == 0 {
            let keys = list(self.list.keys().into_iter().map(spell), "and");
            format!("the keys that need no further extension here: {keys}")
        } else {
            let elements = counted(position as u64, "element");
            format!("the list likely lacks its terminating 0 after {elements}")
        };
        let message = format!("is given {given} at {place}, which is not a key that it knows");
        Diagnosis::new(message).help(help)
    }
}
