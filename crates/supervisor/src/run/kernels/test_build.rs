//! Builds an instrumented kernel in a child process, to learn whether the driver's compiler
//! survives it in time.

use crate::run::attach;
use clwhy_api::queries::{CL_DEVICE_NAME, CL_PROGRAM_BINARY_SIZES};
use clwhy_channel::kernels::TestBuild;
use clwhy_device::driver::{self, Conditions, Context, Info, Job, Loader, Reporter, Stop};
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
        self.build(reporter);
    }
}

impl TestBuilding {
    fn build(&self, reporter: &Reporter<()>) -> Option<()> {
        let platforms = Loader::open(self.loader.as_deref())
            .ok()?
            .platforms()
            .ok()?;
        let mut devices = platforms.into_iter().flat_map(|it| it.devices()).flatten();
        let device =
            devices.find(|it| it.text(CL_DEVICE_NAME).is_ok_and(|it| it == self.device))?;
        let context = Context::new(device).ok()?;
        reporter.step(BUILDING);
        let program = context.program(&self.source.text).ok()?;
        program.build(&self.source.options).ok()?;
        // Rusticl does the hard part of its work for a kernel, and PoCL for a launch or a binary.
        program.kernel(&self.kernel).ok()?;
        program.info(CL_PROGRAM_BINARY_SIZES).ok().map(drop)
    }
}

/// Any other trouble shows in the program's own process, and is told there.
pub fn try_out(test: TestBuild, time_limit: Duration) -> Result<(), Mishap> {
    let conditions = Conditions {
        time_limit,
        environment: Some(attach::detached(&test.circumstances.environment)),
        ..Conditions::default()
    };
    let job = TestBuilding {
        loader: test.circumstances.loader.map(PathBuf::from),
        device: test.device,
        source: test.source,
        kernel: test.kernel,
    };
    let outcome = driver::run(&job, &conditions).ok();
    match outcome
        .filter(|it| it.step == BUILDING)
        .and_then(|it| it.stop)
    {
        None => Ok(()),
        Some(Stop::Hang(limit)) => Err(Mishap::SlowBuild(limit.as_secs())),
        Some(Stop::Signal(_) | Stop::Exit(_)) => Err(Mishap::CrashedInBuild),
    }
}
