//! What raises the largest allocation on each driver.

use crate::driver::Conditions;
use crate::profile::Device;
use clwhy_api::constants::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use clwhy_api::queries::*;
use clwhy_model::host::{LiftExtras, LiftMethod};
use itertools::Itertools;

#[derive(Default)]
pub struct LimitAdvice {
    pub advice: String,
    /// With `extras`, the advice in a form that can be tried.
    pub variables: Vec<(&'static str, String)>,
    pub extras: LiftExtras,
    /// The driver is known to hold every program to its limit.
    pub is_hopeless: bool,
}

impl LimitAdvice {
    pub fn of(device: &Device) -> Self {
        let platform = device.text(CL_PLATFORM_NAME).unwrap_or_default();
        let mebibytes = device.number(CL_DEVICE_GLOBAL_MEM_SIZE).unwrap_or(0) >> 20;
        let kind = u64::from(device.is_cpu()) * CL_DEVICE_TYPE_CPU
            + u64::from(device.is_gpu()) * CL_DEVICE_TYPE_GPU;
        let saying = |advice: &str| Self {
            advice: advice.into(),
            ..Self::default()
        };
        match LiftMethod::of(platform, kind) {
            Some(LiftMethod::IntelCpuVariable) => Self::by_variables(
                &["CL_CONFIG_CPU_FORCE_MAX_MEM_ALLOC_SIZE"],
                &format!("{mebibytes}MB"),
            ),
            // From the flags of AMD's runtime; older releases have the second name for the first.
            Some(LiftMethod::AmdVariables) => Self::by_variables(
                &[
                    "GPU_SINGLE_ALLOC_PERCENT",
                    "GPU_MAX_ALLOC_PERCENT",
                    "GPU_MAX_HEAP_SIZE",
                ],
                "100",
            ),
            Some(method @ LiftMethod::IntelGpuFlag) => Self {
                extras: method.extras(),
                ..saying(&format!(
                    "add CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL (1 << 23) to the buffer's flags, and build with {}",
                    method.extras().build_options
                ))
            },
            Some(LiftMethod::Nothing) => saying(
                "no setting is known; a buffer above the stated limit may work as it is, as measured \
                 here, but the specification lets any driver refuse it",
            ),
            None => match firm_limit(&platform.to_lowercase()) {
                Some(advice) => Self {
                    is_hopeless: true,
                    ..saying(advice)
                },
                None => saying(
                    "no setting is known for this driver; split the data over several buffers",
                ),
            },
        }
    }

    pub fn applied_to(&self, conditions: &Conditions) -> Conditions {
        let mut lifted = conditions.clone();
        let changes = self
            .variables
            .iter()
            .map(|(name, value)| (name.into(), Some(value.into())));
        lifted.changes.extend(changes);
        lifted
    }

    pub fn can_be_tried(&self) -> bool {
        !self.variables.is_empty() || self.extras.memory_flags != 0
    }

    fn by_variables(names: &[&'static str], value: &str) -> Self {
        let settings = names.iter().map(|name| format!("{name}={value}")).join(" ");
        Self {
            advice: format!("run the program with {settings}"),
            variables: names.iter().map(|name| (*name, value.into())).collect(),
            ..Self::default()
        }
    }
}

fn firm_limit(platform: &str) -> Option<&'static str> {
    Some(match platform {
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
        _ => return None,
    })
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
        assert_eq!(gpu.extras.memory_flags, 1 << 23);
        let amd = lift("AMD Accelerated Parallel Processing", "GPU");
        let setting = ("GPU_SINGLE_ALLOC_PERCENT", "100".to_owned());
        assert!(amd.variables.contains(&setting));
        for other in ["rusticl", "Clover", "NVIDIA CUDA", "Intel Gen OCL Driver"] {
            assert!(!lift(other, "GPU").can_be_tried(), "{other}");
        }
    }
}
