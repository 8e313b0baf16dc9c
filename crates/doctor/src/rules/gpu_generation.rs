use super::prelude::*;
use crate::generation::{self, Support};
use clwhy_sys::machine::Gpu;

page! {
    /// The installed driver likely does not support this generation of GPU.
    ///
    /// Intel's driver never served GPUs before Broadwell, and after release 24.35 those up to Ice Lake,
    /// Lakefield, Elkhart Lake and Jasper Lake need its `legacy1` packages. ROCm has dropped GPUs before
    /// Vega. NVIDIA's last branches are 340 for Tesla, 390 for Fermi, 470 for Kepler, and 580 for
    /// Maxwell, Pascal and Volta. The Mali-400 and its kin never had OpenCL.
    "gpu-generation", [CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR], []
}

/// With the release of the driver, if that is NVIDIA's.
pub struct GpuGeneration<'a>(&'a Examination, &'a Gpu, String);

pub fn check<'a>(all: &'a Examination, driver: &Driver, gpu: &'a Gpu) -> Option<GpuGeneration<'a>> {
    let release = driver.nvidia_release().unwrap_or_default();
    let is_dropped = match generation::support(gpu) {
        Support::NvidiaUpTo { branch, .. } => branch < release.split('.').next()?.parse().ok()?,
        support => support != Support::Current,
    };
    is_dropped.then_some(GpuGeneration(all, gpu, release))
}

impl Rule for GpuGeneration<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, gpu, release) = self;
        let verdict = match generation::support(gpu) {
            Support::NvidiaUpTo { name, branch } => &format!(
                "is likely a {name}, which needs the branch {branch}, but the driver is {release}"
            ),
            Support::BeforeIntelDriver => {
                "is older than Broadwell (Gen8), where this driver begins"
            }
            Support::IntelLegacy => {
                "is of Gen8, Gen9 or Gen11, which this driver dropped after release 24.35; that is the likely cause"
            }
            Support::Unserved => "is likely too old for any OpenCL driver",
            Support::TeraScale | Support::BeforeRocm | Support::Current => {
                "is older than Vega, which this driver likely does not support"
            }
        };
        Diagnosis::new(format!("the {gpu} {verdict}")).help(advice::driver_for(examination, gpu))
    }
}
