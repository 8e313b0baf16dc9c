//! Builds an instrumented kernel in a child process, to learn whether the driver's compiler
//! survives it in time.

use crate::run::named_device::{NamedDevice, conditions};
use clwhy_api::queries::CL_PROGRAM_BINARY_SIZES;
use clwhy_channel::kernels::TestBuild;
use clwhy_device::driver::{self, CallFailure, Context, Info, Job, Reporter, Stop};
use clwhy_launch::program::StandaloneSource;
use clwhy_model::rules::kernels::unchecked_kernel::Mishap;
use serde::{Deserialize, Serialize};
use std::time::Duration;

const BUILDING: &str = "building";

#[derive(Serialize, Deserialize)]
pub struct TestBuilding {
    device: NamedDevice,
    source: StandaloneSource,
    kernel: String,
}

impl Job for TestBuilding {
    const NAME: &'static str = "test-build";
    type Event = ();

    fn run(self, reporter: &Reporter<()>) {
        if let Some(context) = self.device.context() {
            reporter.step(BUILDING);
            _ = self.build(&context);
        }
    }
}

impl TestBuilding {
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
    let conditions = conditions(&test.circumstances, time_limit);
    let job = TestBuilding {
        device: NamedDevice {
            loader: test.circumstances.loader,
            name: test.device,
        },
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
