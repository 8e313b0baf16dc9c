use super::prelude::*;
use crate::environment::Environment;
use crate::generation::mesa_driver;
use crate::trial::TrialRun;
use clwhy_sys::machine::Gpu;

page! {
    /// Mesa's Rusticl has no device until `RUSTICL_ENABLE` names a Mesa driver.
    ///
    /// Use `iris` for Intel GPUs, `radeonsi` for AMD, `nouveau` for NVIDIA, `panfrost` for Mali,
    /// `freedreno` for Adreno and `llvmpipe` for the CPU, with commas between them. Some distributions enable a few by default.
    "rusticl-not-enabled", [CL_DEVICE_NOT_FOUND], []
}

const NAME: &str = "RUSTICL_ENABLE";

pub struct RusticlNotEnabled<'a> {
    value: Option<String>,
    /// Mesa's drivers for this machine's GPUs.
    fitting: Vec<&'a str>,
}

pub fn check<'a>(
    environment: &Environment,
    gpus: &'a [Gpu],
    run: &TrialRun,
) -> Option<RusticlNotEnabled<'a>> {
    let mut platforms = run.seen.platforms.iter();
    let is_rusticl = platforms.any(|it| it.identity.name == "rusticl");
    let fitting = gpus.iter().filter_map(mesa_driver).dedup().collect_vec();
    let value = environment.filled(NAME).map(|it| it.display().to_string());
    // Some releases go by the kernel module's name.
    let is_module = |item| {
        gpus.iter()
            .any(|it| it.on_chip.is_some() && it.module.as_deref() == Some(item))
    };
    let selects = |item| {
        fitting.contains(&item) || is_module(item) || ["llvmpipe", "lp", "swrast"].contains(&item)
    };
    let is_enabled = value.iter().flat_map(|it| it.split(',')).any(selects);
    let is_fault = is_rusticl && run.stop.is_none() && !run.has_devices() && !is_enabled;
    is_fault.then_some(RusticlNotEnabled { value, fitting })
}

impl Rule for RusticlNotEnabled<'_> {
    fn describe(&self) -> Diagnosis {
        let message = match &self.value {
            None => format!("{NAME} is not set"),
            Some(value) => format!("{NAME}={value} selects nothing that this machine has"),
        };
        Diagnosis::new(message).help(match self.fitting[..] {
            [] => format!("to run it on the CPU, `export {NAME}=llvmpipe`"),
            _ => format!("`export {NAME}={}`", self.fitting.join(",")),
        })
    }

    fn class(&self) -> FaultClass {
        match self.value {
            None => FaultClass::Suspect,
            Some(_) => FaultClass::Forbidden,
        }
    }
}
