//! Where a run's time went. Times are in nanoseconds.

use crate::Frame;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Profile {
    /// Of the run, without `own_time`. The activities add up to it.
    pub duration: u64,
    /// What clwhy spent on hashing data, saving launches and reading sources.
    pub own_time: u64,
    /// The longest first.
    pub activities: Vec<Activity>,
    #[serde(default)]
    pub hot_kernels: Vec<HotKernel>,
    /// What was estimated, or could not be looked at.
    #[serde(default)]
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ActivityKind {
    /// A device runs a kernel.
    Kernels,
    /// A device moves data, or the host is in a call that does.
    Transfers,
    /// In this and the following, no device has work.
    Builds,
    Waiting,
    OtherCalls,
    /// The host is in no OpenCL call.
    Idle,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Activity {
    pub kind: ActivityKind,
    pub time: u64,
    /// The longest first. Those below a thousandth of the run are left out.
    pub lines: Vec<ProfileLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProfileLine {
    pub time: u64,
    pub count: u64,
    /// A kernel, a call, or the call that ends the host's own work.
    pub what: String,
    /// The call's line and one of its callers.
    pub stack: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HotKernel {
    pub name: String,
    pub device: String,
    pub global_size: Vec<u64>,
    /// Of the saved launch in a trial if its bytes are known, and otherwise the mean of the run.
    pub time: u64,
    /// The most that the launch reads and writes, with each byte counted once each way. None where
    /// its addresses are not known.
    pub bytes: Option<u64>,
    /// What a plain copy in the device's memory reads and writes each second.
    pub device_bytes_per_second: Option<f64>,
}
