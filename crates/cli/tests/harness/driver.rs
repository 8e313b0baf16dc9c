//! The real drivers that a test can choose.

use std::env;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Driver {
    /// The system's PoCL, or the driver that `CLWHY_TEST_DRIVER` names.
    Usual,
    /// Its CPU runtime, which has OpenCL 3.1, SPIR-V and USM.
    Intel,
    /// It has USM and device addresses, and compiles OpenCL C 3.0 by default.
    Pocl7,
}

impl Driver {
    /// For `OCL_ICD_VENDORS`.
    pub fn vendors(self) -> PathBuf {
        let name = match self {
            Self::Usual => {
                return env::var("CLWHY_TEST_DRIVER").map_or(super::POCL.into(), Into::into);
            }
            Self::Intel => "intel-opencl-rt=2026.2",
            Self::Pocl7 => "pocl=7.1",
        };
        let all = env::home_dir().unwrap().join(".cache/clwhy-test-drivers");
        let vendors = all.join(name.replace('=', "-")).join("etc/OpenCL/vendors");
        assert!(vendors.exists(), "`scripts/setup --tests` installs {name}");
        vendors
    }
}
