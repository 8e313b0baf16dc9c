//! Devices whose limit on one allocation is lifted, and the drivers' ways to do that.

use clwhy_api::additions::CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL;
use clwhy_api::constants::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use serde::{Deserialize, Serialize};

/// How a driver comes to take a buffer above its stated limit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LiftMethod {
    /// NVIDIA's does not hold a program to the limit.
    Nothing,
    IntelCpuVariable,
    AmdVariables,
    /// A flag on the allocation, and an option for each build.
    IntelGpuFlag,
}

impl LiftMethod {
    /// None if none is known.
    pub fn of(platform: &str, device_type: u64) -> Option<Self> {
        let platform = platform.to_lowercase();
        let is = |name, kind| platform.starts_with(name) && device_type & kind != 0;
        let methods = [
            ("nvidia cuda", CL_DEVICE_TYPE_GPU, Self::Nothing),
            (
                "intel(r) opencl",
                CL_DEVICE_TYPE_CPU,
                Self::IntelCpuVariable,
            ),
            ("intel(r) cpu", CL_DEVICE_TYPE_CPU, Self::IntelCpuVariable),
            ("intel(r) opencl", CL_DEVICE_TYPE_GPU, Self::IntelGpuFlag),
            ("amd accelerated", CL_DEVICE_TYPE_GPU, Self::AmdVariables),
        ];
        methods.into_iter().find(|it| is(it.0, it.1)).map(|it| it.2)
    }

    /// What a program's calls need. These are from Intel's guide to allocations above 4 GB.
    pub fn extras(self) -> LiftExtras {
        match self {
            Self::IntelGpuFlag => LiftExtras {
                memory_flags: CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL,
                build_options: "-cl-intel-greater-than-4GB-buffer-required".into(),
            },
            _ => LiftExtras::default(),
        }
    }
}

/// What a vendor asks of a program that wants larger buffers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LiftExtras {
    pub memory_flags: u64,
    pub build_options: String,
}

/// The outcome of the trial on the devices of one name and driver.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lift {
    /// `CL_DEVICE_NAME` and `CL_DRIVER_VERSION`, which are the same in every process.
    pub device: [String; 2],
    /// The driver's limit before anything was set.
    pub stated: u64,
    /// What the program is told.
    pub limit: u64,
    pub extras: LiftExtras,
    /// Why the limit stays, though the device has more memory.
    pub obstacle: Option<String>,
}

impl Lift {
    pub fn changes_builds(&self) -> bool {
        !self.extras.build_options.is_empty()
    }
}
