use super::prelude::*;
use crate::generation::{self, Support};
use clwhy_sys::machine::{Adapter, Gpu};

page! {
    /// On Windows, a GPU is not running on its maker's graphics driver.
    ///
    /// OpenCL comes with that driver. Without it, Windows falls back on the Microsoft Basic Display
    /// Adapter, which shows a picture and has no OpenCL. A GPU may also be disabled, have failed to
    /// start, or wait for a restart after an update. Device Manager shows its state.
    "display-adapter", [CL_PLATFORM_NOT_FOUND_KHR, CL_DEVICE_NOT_FOUND], []
}

/// Device Manager's codes.
const DISABLED: u32 = 22;
const NO_DRIVER: u32 = 28;

pub struct DisplayAdapter<'a>(&'a Examination, &'a Gpu, State);

enum State {
    Basic,
    NoDriver,
    NeedsRestart,
    Disabled,
    Problem(u32),
}

pub fn check<'a>(examination: &'a Examination, gpu: &'a Gpu) -> Option<DisplayAdapter<'a>> {
    let is_its = |it: &&Adapter| it.gpu.as_ref() == Some(gpu);
    let adapter = examination.machine.adapters().iter().find(is_its)?;
    let module = gpu.module.as_deref().unwrap_or_default();
    let state = match adapter.problem {
        _ if adapter.needs_restart => State::NeedsRestart,
        Some(DISABLED) => State::Disabled,
        _ if module.eq_ignore_ascii_case("BasicDisplay") => State::Basic,
        Some(NO_DRIVER) => State::NoDriver,
        problem => State::Problem(problem?),
    };
    Some(DisplayAdapter(examination, gpu, state))
}

/// A GPU that has its maker's OpenCL driver is spoken of in that driver's finding.
pub fn check_without_driver(examination: &Examination) -> impl Iterator<Item = DisplayAdapter<'_>> {
    let is_alone = |gpu: &&Gpu| {
        examination
            .drivers
            .iter()
            .all(|it| it.maker() != Some(gpu.maker))
            && !examination.serves(gpu.maker)
            && generation::support(gpu) != Support::Unserved
    };
    let gpus = examination.machine.gpus.iter().filter(is_alone);
    gpus.filter_map(|gpu| check(examination, gpu))
}

impl Rule for DisplayAdapter<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, gpu, state) = self;
        let install = advice::driver_for(examination, gpu);
        let (what, help) = match state {
            State::Basic => (
                "runs on the Microsoft Basic Display Adapter driver, which has no OpenCL".into(),
                install,
            ),
            State::NoDriver => ("has no graphics driver".into(), install),
            State::NeedsRestart => (
                "waits for a restart to finish a change of its driver".into(),
                "restart Windows".into(),
            ),
            State::Disabled => (
                "is disabled".into(),
                "enable it in Device Manager, under Display adapters".into(),
            ),
            State::Problem(code) => (
                format!("is not running: Device Manager gives it the problem code {code}"),
                format!("restart Windows; if the code stays, {install}"),
            ),
        };
        Diagnosis::new(format!("the {gpu} {what}")).help(help)
    }

    fn class(&self) -> FaultClass {
        match self.2 {
            State::Disabled if self.0.working_devices().any(|it| it.is_gpu()) => {
                FaultClass::Harmless
            }
            _ => FaultClass::Forbidden,
        }
    }
}
