//! Builds an instrumented kernel in a child process, to learn whether the driver's compiler
//! survives it in time.

use crate::run::attach;
use clwhy_api::queries::{CL_DEVICE_NAME, CL_PROGRAM_BINARY_SIZES};
use clwhy_channel::kernels::TestBuild;
use clwhy_device::driver::{
    self, CallFailure, Conditions, Context, Info, Job, Loader, Reporter, Stop,
};
use clwhy_launch::program::StandaloneSource;
use clwhy_model::rules::kernels::unchecked_kernel::Mishap;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

const BUILDING: &str = "building";

#[derive(Serialize, Deserialize)]
pub struct TestBuilding {
    loader: Option<PathBuf>,
    device: String,
    source: StandaloneSource,
    kernel: String,
}

impl Job for TestBuilding {
    const NAME: &'static str = "test-build";
    type Event = ();

    fn run(self, reporter: &Reporter<()>) {
        if let Some(context) = self.context() {
            reporter.step(BUILDING);
            _ = self.build(&context);
        }
    }
}

impl TestBuilding {
    fn context(&self) -> Option<Context> {
        let loader = Loader::open(self.loader.as_deref()).ok()?;
        let platforms = loader.platforms().ok()?.into_iter();
        let mut devices = platforms.flat_map(|it| it.devices()).flatten();
        let device =
            devices.find(|it| it.text(CL_DEVICE_NAME).is_ok_and(|it| it == self.device))?;
        Context::new(device).ok()
    }

    fn build(&self, context: &Context) -> Result<(), CallFailure> {
        let program = context.program(&self.source.text)?;
        program.build(&self.source.options)?;
        // Rusticl does the hard part of its work for a kernel, and PoCL for a launch or a binary.
        program.kernel(&self.kernel)?;
        program.info(CL_PROGRAM_BINARY_SIZES).map(drop)
    }
}

/// Any other trouble shows in the program's own process, and is told there.
pub fn try_out(test: TestBuild, time_limit: Duration) -> Result<(), Mishap> {
    let conditions = Conditions {
        environment: Some(attach::detached(&test.circumstances.environment)),
        ..Conditions::within(time_limit)
    };
    let job = TestBuilding {
        loader: test.circumstances.loader,
        device: test.device,
        source: test.source,
        kernel: test.kernel,
    };
    let outcome = driver::run(&job, &conditions).ok();
    match outcome.and_then(|it| it.stop.filter(|_| it.step == BUILDING)) {
        None => Ok(()),
        Some(Stop::Hang(limit)) => Err(Mishap::SlowBuild(limit.as_secs())),
        Some(Stop::Signal(_) | Stop::Exit(_)) => Err(Mishap::CrashedInBuild),
    }
}
