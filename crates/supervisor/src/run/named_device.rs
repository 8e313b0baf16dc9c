//! One of the program's devices, as a child process finds it again.

use super::attach;
use clwhy_api::queries::CL_DEVICE_NAME;
use clwhy_device::driver::{Conditions, Context, Info, Loader};
use clwhy_sys::circumstances::Circumstances;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Serialize, Deserialize)]
pub struct NamedDevice {
    pub loader: Option<PathBuf>,
    pub name: String,
}

impl NamedDevice {
    pub fn context(&self) -> Option<Context> {
        let loader = Loader::open(self.loader.as_deref()).ok()?;
        let platforms = loader.platforms().ok()?.into_iter();
        let mut devices = platforms.flat_map(|it| it.devices()).flatten();
        let device = devices.find(|it| it.text(CL_DEVICE_NAME).is_ok_and(|it| it == self.name))?;
        Context::new(device).ok()
    }
}

/// For a child that sees the program's drivers, and has no probe.
pub fn conditions(program: &Circumstances, time_limit: Duration) -> Conditions {
    Conditions {
        environment: Some(attach::detached(&program.environment)),
        ..Conditions::within(time_limit)
    }
}
