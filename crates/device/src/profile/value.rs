//! A property's value: from a driver's bytes, to JSON and to words.

use super::property::{Property, Shape};
use super::table;
use clwhy_api::constants::PARTITION_PROPERTIES;
use clwhy_api::queries::*;
use clwhy_report::plain;
use itertools::{Itertools, chain};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Number(u64),
    Numbers(Vec<u64>),
    /// Also a constant's name, or a version as `3.0.0`.
    Text(String),
    /// Sorted, without repeats. A name with a version reads `OpenCL C 1.2.0`.
    Names(Vec<String>),
    /// Some tools show only some bits of a field; `unstated` has the rest.
    Flags {
        set: u64,
        unstated: u64,
    },
}

/// The one vendor's partition that has a name here.
pub(super) const BY_NAMES: (u64, &str) = (0x4052, "CL_DEVICE_PARTITION_BY_NAMES_INTEL");

impl Value {
    pub(super) fn decode(property: &Property, bytes: &[u8]) -> Option<Self> {
        let words = || {
            let words = bytes.as_chunks().0.iter();
            words.map(|word| usize::from_ne_bytes(*word) as u64)
        };
        Some(match property.shape {
            Shape::Bool => Self::Bool(integer(bytes)? != 0),
            Shape::Number => Self::Number(integer(bytes)?),
            Shape::Numbers => Self::Numbers(words().collect()),
            Shape::Text => Self::text(&c_string(bytes))?,
            Shape::Version => Self::Text(unpack_version(integer(bytes)?)),
            Shape::Enum(family) => Self::Text(match integer(bytes)? {
                0 => "CL_NONE".to_owned(),
                member => family.spell(member),
            }),
            Shape::Flags(_, mask) => Self::flags(integer(bytes)? & mask),
            Shape::Names => Self::list(&c_string(bytes)),
            Shape::NamedVersions => Self::names(bytes.as_chunks().0.iter().map(named_version)),
            Shape::Partitions => Self::names(words().filter_map(|word| match word {
                0 => None,
                _ if word == BY_NAMES.0 => Some(BY_NAMES.1),
                _ => PARTITION_PROPERTIES.name(word),
            })),
        })
    }

    /// None for an empty text, which tools cannot tell from no answer.
    pub(super) fn text(text: &str) -> Option<Self> {
        let text = text.trim().replace(char::is_whitespace, " ");
        (!text.is_empty()).then_some(Self::Text(text))
    }

    pub(super) fn flags(set: u64) -> Self {
        Self::Flags { set, unstated: 0 }
    }

    pub(super) fn list(text: &str) -> Self {
        let names = text.split(|c: char| c.is_whitespace() || c == ';' || c == ',');
        // An extension's name begins in lower case unless someone has changed the whole text.
        let restore = |name: &str| match name.starts_with("CL_") {
            true => name.to_lowercase(),
            false => name.to_owned(),
        };
        Self::names(names.filter(|name| !name.is_empty()).map(restore))
    }

    pub(super) fn names(names: impl Iterator<Item = impl Into<String>>) -> Self {
        Self::Names(names.map(Into::<String>::into).sorted().dedup().collect())
    }

    /// Whether this is how a device says that it has none of a thing.
    pub(super) fn is_nothing(&self) -> bool {
        match self {
            Self::Bool(answer) => !answer,
            Self::Number(bits) | Self::Flags { set: bits, .. } => *bits == 0,
            Self::Numbers(numbers) => numbers.is_empty(),
            Self::Names(names) => names.is_empty(),
            Self::Text(_) => false,
        }
    }

    /// The value for a terminal, with each member of a list as a piece of its own.
    pub(super) fn spell(&self, property: &Property) -> Vec<String> {
        let mut pieces = match self {
            Self::Bool(answer) => vec![if *answer { "yes" } else { "no" }.to_owned()],
            Self::Number(number) => vec![match property.code() {
                CL_DEVICE_VENDOR_ID | CL_DEVICE_PCIE_ID_AMD | CL_DEVICE_ID_INTEL => {
                    format!("{number:#x}")
                }
                CL_DEVICE_MEM_BASE_ADDR_ALIGN => format!("{number} bits"),
                CL_DEVICE_MAX_CLOCK_FREQUENCY => format!("{number} MHz"),
                CL_DEVICE_PROFILING_TIMER_RESOLUTION | CL_PLATFORM_HOST_TIMER_RESOLUTION => {
                    format!("{number} ns")
                }
                _ if property.counts_bytes() => table::bytes(*number),
                _ => number.to_string(),
            }],
            Self::Numbers(numbers) => {
                vec![match property.code() {
                    CL_DEVICE_MAX_WORK_ITEM_SIZES => numbers.iter().join(" x "),
                    CL_DEVICE_GLOBAL_FREE_MEMORY_AMD => numbers.iter().join(" KiB, ") + " KiB",
                    _ => numbers.iter().join(", "),
                }]
            }
            Self::Text(text) => vec![plain(text).to_string()],
            Self::Names(names) => names.iter().map(|name| plain(name).to_string()).collect(),
            Self::Flags { set, unstated } => {
                let unstated = property.flag_names(*unstated).into_iter();
                let unstated = unstated.map(|name| format!("({name} is not stated)"));
                chain(property.flag_names(*set), unstated).collect()
            }
        };
        if pieces.iter().all(String::is_empty) {
            pieces = vec!["none".to_owned()];
        }
        pieces
    }
}

/// Drivers disagree on the width of some answers, so the length decides.
pub(crate) fn integer(bytes: &[u8]) -> Option<u64> {
    match bytes.len() {
        4 => Some(u32::from_ne_bytes(bytes.try_into().ok()?).into()),
        _ => Some(u64::from_ne_bytes(bytes.try_into().ok()?)),
    }
}

/// A `cl_name_version` is a version of 4 bytes and a name of 64.
fn named_version(entry: &[u8; 68]) -> String {
    let version = unpack_version(integer(&entry[..4]).unwrap_or(0));
    format!("{} {version}", c_string(&entry[4..]).trim())
}

fn c_string(bytes: &[u8]) -> String {
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).into_owned()
}

pub(super) fn unpack_version(packed: u64) -> String {
    let (major, minor, patch) = (packed >> 22, packed >> 12 & 0x3FF, packed & 0xFFF);
    format!("{major}.{minor}.{patch}")
}
