use super::invalid_constant::known_elsewhere;
use crate::rules::prelude::*;
use clwhy_api::constants::{CONTEXT_PROPERTIES, QUEUE_FLAGS};
use clwhy_api::queries::*;

page! {
    /// A list of properties has a key that the call does not know, or the same key twice.
    ///
    /// Such a list is keys and values in turn, and ends with a key of 0. Without that zero the driver
    /// reads on into whatever follows.
    "property-list", [CL_INVALID_PROPERTY, CL_INVALID_VALUE], ["clCreateContext*", "clCreate*WithProperties"],
    setup: "",
    wrong: "cl_queue_properties list[] = {CL_QUEUE_PROFILING_ENABLE, 0, 0};\nclCreateCommandQueueWithProperties(context, device, list, &status);",
    right: "cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};\nclCreateCommandQueueWithProperties(context, device, list, &status);",
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum List {
    Context,
    Queue,
    Sampler,
    Memory,
}

impl List {
    fn keys(self) -> Vec<u64> {
        let queries: &[u32] = match self {
            Self::Context => return CONTEXT_PROPERTIES.0.iter().map(|(key, _)| *key).collect(),
            Self::Queue => &[CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE],
            Self::Sampler => &[
                CL_SAMPLER_NORMALIZED_COORDS,
                CL_SAMPLER_ADDRESSING_MODE,
                CL_SAMPLER_FILTER_MODE,
            ],
            Self::Memory => &[],
        };
        queries.iter().map(|key| u64::from(*key)).collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PropertyList {
    list: List,
    /// Of the key, counted in words.
    position: usize,
    key: u64,
    repeated: bool,
}

pub fn check(list: List, properties: impl Iterator<Item = (u64, u64)>) -> Result<(), PropertyList> {
    let (known, mut seen) = (list.keys(), Vec::new());
    for (key, _) in properties {
        let repeated = seen.contains(&key);
        if repeated || !known.contains(&key) {
            return Err(PropertyList {
                list,
                position: 2 * seen.len(),
                key,
                repeated,
            });
        }
        seen.push(key);
    }
    Ok(())
}

impl Rule for PropertyList {
    fn describe(&self) -> Diagnosis {
        let Self { position, key, .. } = *self;
        let spell = |key| known_elsewhere(key).map_or_else(|| format!("{key:#x}"), str::to_owned);
        if self.repeated {
            return Diagnosis::new(format!(
                "is given the key {} twice, the second time at properties[{position}]",
                spell(key)
            ))
            .help("give each key once; combine flags with `|` in one value");
        }
        let is_flag = self.list == List::Queue && QUEUE_FLAGS.unknown_bits(key) == 0;
        let (given, help) = match position {
            _ if is_flag => {
                let flags = QUEUE_FLAGS.spell_flags(key);
                (
                    flags.clone(),
                    format!("flags are the value of a key: {{CL_QUEUE_PROPERTIES, {flags}, 0}}"),
                )
            }
            0 => (
                spell(key),
                format!(
                    "the keys of core OpenCL here: {}",
                    list(self.list.keys().into_iter().map(spell), "and")
                ),
            ),
            _ => (
                spell(key),
                format!(
                    "the list likely lacks its terminating 0 after {}",
                    counted(position as u64, "element")
                ),
            ),
        };
        Diagnosis::new(format!(
            "is given {given} at properties[{position}], which is not a key that it knows"
        ))
        .help(help)
    }
}
