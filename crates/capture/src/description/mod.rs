//! `capture.json`. The field names are the JSON that users store and parse.

pub mod folder;

use clwhy_api::constants::CL_MEM_READ_WRITE;
use clwhy_launch::number::NumberType;
use clwhy_launch::saving::Structure;
use clwhy_launch::{Image, NdRange};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Capture {
    pub version: u32,
    pub kernel: String,
    /// Among the launches of kernels of this name, from 1.
    pub launch: u64,
    /// The name of the device that it ran on, and the version of its driver.
    pub device: String,
    pub driver: String,
    /// Each has one number for each dimension.
    pub global_size: Vec<u64>,
    pub global_offset: Vec<u64>,
    /// None if the driver chose.
    pub local_size: Option<Vec<u64>>,
    pub program: Program,
    pub arguments: Vec<Argument>,
    pub memory: Vec<Memory>,
    /// Whether values or shared memory hold pointers into shared memory.
    pub has_pointers: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Program {
    pub form: Form,
    /// One for a program that is built, and one for each that is compiled and then linked.
    pub units: Vec<Unit>,
    /// None for a program that is not linked.
    pub link_options: Option<String>,
    /// The files that its sources include.
    pub included: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Source,
    Il,
    Binary,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Unit {
    pub file: String,
    /// Their paths start from the capture's folder.
    pub options: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Argument {
    pub name: String,
    /// Its type, where that is known.
    pub declared: String,
    #[serde(flatten)]
    pub given: Given,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Given {
    Value {
        /// Two hexadecimal digits for each.
        #[serde(with = "hex")]
        #[cfg_attr(feature = "schema", schemars(with = "String"))]
        bytes: Vec<u8>,
    },
    Local {
        size: u64,
    },
    Null,
    /// A stretch of the memory of this index, with its `cl_mem_flags` for a kernel's access.
    Memory {
        memory: usize,
        offset: u64,
        size: u64,
        flags: u64,
    },
    /// With OpenCL's constants.
    Sampler {
        normalized: bool,
        addressing: u32,
        filter: u32,
    },
}

/// Bytes that arguments share, or that a pointer leads to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Memory {
    pub name: String,
    #[serde(flatten)]
    pub kind: MemoryKind,
    pub size: u64,
    /// The type of its elements, if that is a built-in one.
    pub element: Option<String>,
    /// That of its elements, if they are structs of less than 4 KiB.
    pub structure: Option<Structure>,
    pub before: Contents,
    /// None if the launch did not end.
    pub after: Option<Contents>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum MemoryKind {
    Buffer,
    /// An SVM or a USM block, with the address that it had.
    Shared {
        address: u64,
    },
    /// With OpenCL's constants. Its rows are packed.
    Image {
        image_type: u32,
        channel_order: u32,
        channel_type: u32,
        pixel_size: u64,
        extent: [u64; 3],
    },
}

/// A `.npy` file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Contents {
    pub file: String,
    /// Of the array's bytes.
    pub crc32: u32,
}

impl Capture {
    pub const VERSION: u32 = 1;

    pub(crate) fn range(&self) -> NdRange {
        let all =
            |sizes: &[u64], unused| std::array::from_fn(|axis| *sizes.get(axis).unwrap_or(&unused));
        NdRange {
            dimensions: self.global_size.len(),
            offset: all(&self.global_offset, 0),
            global: all(&self.global_size, 1),
            local: self.local_size.as_deref().map(|it| all(it, 1)),
        }
    }

    /// The flags to create the memory of this index with.
    pub(crate) fn flags_of(&self, index: usize) -> u64 {
        let flags = self.arguments.iter().filter_map(|it| match it.given {
            Given::Memory { memory, flags, .. } if memory == index => Some(flags),
            _ => None,
        });
        flags
            .into_iter()
            .all_equal_value()
            .unwrap_or(CL_MEM_READ_WRITE)
    }
}

impl Memory {
    /// For each byte of an element, whether it is padding. Empty if none is.
    pub(crate) fn padding(&self) -> Vec<bool> {
        let of_struct = || {
            Some(Vec::from_iter(
                self.structure.as_ref()?.owners()?.iter().map(|it| *it == 0),
            ))
        };
        let of_vector = || {
            let ty = NumberType::named(self.element.as_ref()?)?;
            Some(Vec::from_iter((0..ty.size()).map(|byte| {
                byte / u64::from(ty.scalar.bytes) >= ty.lanes.into()
            })))
        };
        of_struct()
            .or_else(of_vector)
            .filter(|it| it.contains(&true))
            .unwrap_or_default()
    }

    /// Takes its padding out of a comparison.
    pub(crate) fn clear_padding(&self, bytes: &mut [u8]) {
        let padding = self.padding();
        let bytes = bytes.iter_mut().zip(padding.iter().cycle());
        bytes.filter(|it| *it.1).for_each(|it| *it.0 = 0);
    }

    pub(crate) fn image(&self) -> Option<Image> {
        let MemoryKind::Image {
            image_type,
            channel_order,
            channel_type,
            pixel_size,
            extent,
        } = self.kind
        else {
            return None;
        };
        Some(Image {
            mem_type: image_type,
            format: [channel_order, channel_type],
            pixel_size,
            extent,
            mipmapped: false,
        })
    }
}
