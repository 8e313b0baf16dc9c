//! The memory that a run took, and the objects that it never released.

use crate::Frame;
use serde::{Deserialize, Serialize};

/// Sizes are in bytes. With several processes, a peak is that of the largest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Memory {
    pub devices: Vec<DeviceMemory>,
    /// Of `CL_MEM_USE_HOST_PTR` and `CL_MEM_ALLOC_HOST_PTR`.
    pub host_peak: u64,
    pub unreleased: Vec<Unreleased>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct DeviceMemory {
    pub name: String,
    pub size: u64,
    /// Of the memory that commands have used, which is what a driver must have allocated.
    pub peak: u64,
    /// Of all that was created, used or not.
    pub peak_created: u64,
}

/// The objects that one line of one process created and never released.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Unreleased {
    pub call: String,
    /// `buffer`, `event`.
    pub kind: String,
    pub count: u64,
    pub bytes: u64,
    pub stack: Vec<Frame>,
}

impl Memory {
    /// The one whose peak takes the largest share of it.
    pub fn fullest_device(&self) -> Option<&DeviceMemory> {
        let share = |it: &&DeviceMemory| (u128::from(it.peak) << 32) / u128::from(it.size.max(1));
        self.devices.iter().max_by_key(share)
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
