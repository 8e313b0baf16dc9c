//! What raises the largest allocation on each driver.

use super::tester::Extras;
use crate::profile::Device;
use clwhy_api::queries::*;
use itertools::Itertools;

/// From the guide to allocations above 4 GB in Intel's compute runtime.
const CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL: u64 = 1 << 23;
const STATELESS_BUILD_INTEL: &str = "-cl-intel-greater-than-4GB-buffer-required";

#[derive(Default)]
pub struct LimitAdvice {
    pub advice: String,
    /// With `extras`, the advice in a form that can be tried.
    pub variables: Vec<(&'static str, String)>,
    pub extras: Extras,
}

impl LimitAdvice {
    pub fn of(device: &Device) -> Self {
        let platform = device.text(CL_PLATFORM_NAME).unwrap_or_default();
        let platform = platform.to_lowercase();
        let mebibytes = device.number(CL_DEVICE_GLOBAL_MEM_SIZE).unwrap_or(0) >> 20;
        let is_intel =
            platform.starts_with("intel(r) opencl") || platform.starts_with("intel(r) cpu");
        if is_intel && device.is_cpu() {
            let name = "CL_CONFIG_CPU_FORCE_MAX_MEM_ALLOC_SIZE";
            Self::by_variables(&[name], &format!("{mebibytes}MB"))
        } else if is_intel && device.is_gpu() {
            Self {
                advice: format!(
                    "add CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL (1 << 23) to the buffer's flags, and \
                     build with {STATELESS_BUILD_INTEL}"
                ),
                variables: Vec::new(),
                extras: Extras {
                    buffer_flags: CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL,
                    build_options: STATELESS_BUILD_INTEL.to_owned(),
                },
            }
        } else if platform.starts_with("amd accelerated") && device.is_gpu() {
            // From the flags of AMD's runtime; older releases have the second name for the first.
            let names = [
                "GPU_SINGLE_ALLOC_PERCENT",
                "GPU_MAX_ALLOC_PERCENT",
                "GPU_MAX_HEAP_SIZE",
            ];
            Self::by_variables(&names, "100")
        } else {
            Self {
                advice: without_a_setting(&platform).to_owned(),
                ..Self::default()
            }
        }
    }

    pub fn can_be_tried(&self) -> bool {
        !self.variables.is_empty() || self.extras.buffer_flags != 0
    }

    fn by_variables(names: &[&'static str], value: &str) -> Self {
        let settings = names.iter().map(|name| format!("{name}={value}")).join(" ");
        Self {
            advice: format!("run the program with {settings}"),
            variables: names.iter().map(|name| (*name, value.into())).collect(),
            extras: Extras::default(),
        }
    }
}

fn without_a_setting(platform: &str) -> &'static str {
    match platform {
        "nvidia cuda" => {
            "no setting is known; a buffer above the stated limit may work as it is, as measured \
             here, but the specification lets any driver refuse it"
        }
        "portable computing language" if std::env::var_os("POCL_MEMORY_LIMIT").is_some() => {
            "raise or unset POCL_MEMORY_LIMIT (in GiB): both limits follow from it"
        }
        "portable computing language" => {
            "no setting raises it: PoCL derives it from global memory, which POCL_MEMORY_LIMIT can \
             only lower; split the data over several buffers"
        }
        "rusticl" => {
            "no setting is known: Mesa's buffers end at about 2 GiB; split the data over several \
             buffers"
        }
        _ => "no setting is known for this driver; split the data over several buffers",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lift(platform: &str, kind: &str) -> LimitAdvice {
        let dump = format!(
            "Platform Name {platform}\nDevice Name X\nDevice Type {kind}\nGlobal memory size 8589934592\n"
        );
        let reading = crate::profile::read(dump.as_bytes()).unwrap();
        LimitAdvice::of(&reading.profile.devices[0])
    }

    #[test]
    fn the_advice_follows_the_driver_and_the_kind_of_device() {
        let cpu = lift("Intel(R) OpenCL", "CPU");
        let advice = "run the program with CL_CONFIG_CPU_FORCE_MAX_MEM_ALLOC_SIZE=8192MB";
        assert_eq!(cpu.advice, advice);
        let gpu = lift("Intel(R) OpenCL Graphics", "GPU");
        assert_eq!(gpu.extras.buffer_flags, 1 << 23);
        let amd = lift("AMD Accelerated Parallel Processing", "GPU");
        let setting = ("GPU_SINGLE_ALLOC_PERCENT", "100".to_owned());
        assert!(amd.variables.contains(&setting));
        for other in ["rusticl", "Clover", "NVIDIA CUDA", "Intel Gen OCL Driver"] {
            assert!(!lift(other, "GPU").can_be_tried(), "{other}");
        }
    }
}
