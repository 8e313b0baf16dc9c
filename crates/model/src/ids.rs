//! The numbers by which calls, stacks, threads and findings are known.

use clwhy_api::CallId;
use serde::{Deserialize, Serialize};
use std::hash::Hash;

/// A call stack that the host has interned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StackId(pub u32);

/// A call at its place in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Site {
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub call: CallId,
    pub stack: StackId,
}

/// One fault at one site, however often it recurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FindingId(pub u64);

/// A thread of the program, from 1. One that has ended may pass its number on.
pub type ThreadId = u32;

/// An object as a fault names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Named {
    /// `buffer`, ``kernel `scale` ``.
    pub what: String,
    pub born: Site,
    /// Of a buffer.
    pub size: Option<u64>,
}

#[cfg(test)]
impl Site {
    pub const ANY: Self = Self {
        call: CallId::clEnqueueNDRangeKernel,
        stack: StackId(0),
    };
}
