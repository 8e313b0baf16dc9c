//! What a trial sees of a library, its platforms and their devices.

use clwhy_api::Status;
use clwhy_api::constants::CL_DEVICE_TYPE_GPU;
use clwhy_device::driver::{CallFailure, Dispatch};
use clwhy_sys::machine::Maker;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Seen {
    /// The file that the dynamic linker chose.
    pub opened: Option<OsString>,
    /// The libraries that were loaded with it.
    pub dependencies: Vec<OsString>,
    /// The dynamic linker's reason for not opening it.
    pub refusal: Option<String>,
    /// Those of the entry points that a trial looks for that it has.
    pub entry_points: Vec<String>,
    /// Of the call that lists platforms.
    pub failure: Option<CallFailure>,
    pub platforms: Vec<SeenPlatform>,
    /// Whether every platform and device has been listed.
    pub listed: bool,
}

/// What tells one platform from another across processes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PlatformKey {
    pub name: String,
    pub version: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SeenPlatform {
    pub identity: PlatformKey,
    pub dispatch: Dispatch,
    pub has_icd_extension: bool,
    pub has_icd_suffix: bool,
    /// Of the call that lists devices.
    pub failure: Option<CallFailure>,
    pub devices: Vec<SeenDevice>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SeenDevice {
    pub name: String,
    pub vendor_id: u64,
    pub kind: u64,
    pub version: String,
    pub driver_version: String,
    pub memory: Option<u64>,
    pub largest_buffer: Option<u64>,
    pub compute_units: Option<u64>,
    pub largest_group: Option<u64>,
    pub extensions: String,
    pub unavailable: bool,
    pub test: Test,
}

impl SeenDevice {
    pub fn is_gpu(&self) -> bool {
        self.kind & CL_DEVICE_TYPE_GPU != 0
    }

    pub fn is_gpu_of(&self, maker: Maker) -> bool {
        // The drivers for these two give all kinds of numbers as the vendor's.
        let is_named = match maker {
            Maker::Arm => self.name.contains("Mali") || self.name.contains("Immortalis"),
            Maker::Qualcomm => self.name.contains("Adreno") || self.name.starts_with("FD"),
            _ => false,
        };
        self.is_gpu() && (is_named || self.vendor_id == maker.id())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Test {
    #[default]
    Untried,
    /// Begun. If it stays so, the process ended in it.
    Begun,
    Passed,
    /// Buffers work, and the device says that it takes no source.
    NoCompiler,
    Failed {
        failure: CallFailure,
        build_log: String,
    },
    Wrong(WrongResult),
}

impl Test {
    pub fn is_good(&self) -> bool {
        matches!(self, Self::Passed | Self::NoCompiler)
    }

    /// With which the driver refused a call.
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Failed { failure, .. } if !failure.is_absent => Some(failure.status),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrongResult {
    /// Otherwise a buffer did not even give back what was written.
    pub by_kernel: bool,
    pub wrong: usize,
    pub of: usize,
    pub first: usize,
    pub expected: u32,
    pub got: u32,
    /// Whether the buffer still holds what it did before the launch.
    pub untouched: bool,
}
