//! How far the checks inside kernels have reached.

use serde::{Deserialize, Serialize};

/// Only kernels that were launched count. An access is a place in the source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct CheckedKernels {
    pub deep: bool,
    /// Whether their arithmetic was checked.
    pub values: bool,
    pub checked: u64,
    pub unchecked: u64,
    pub checked_accesses: u64,
    /// Within the checked kernels.
    pub unchecked_accesses: u64,
    pub checked_launches: u64,
    pub unchecked_launches: u64,
    /// The process ended, or the launch failed, before what it had found could be read.
    pub unfinished_launches: u64,
    pub kernels: Vec<CheckedKernel>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct CheckedKernel {
    pub name: String,
    /// In at least one launch.
    pub checked: bool,
    pub accesses: u64,
    /// It ran unchecked, with guard bytes around a buffer.
    pub guarded: bool,
    pub omissions: Vec<Omission>,
}

/// Why something is not checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Omission {
    pub reason: String,
    /// None where whole launches ran unchecked.
    pub accesses: Option<u64>,
    pub help: Option<String>,
}
