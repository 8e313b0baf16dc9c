//! Runs a capture on a device, and compares what it leaves with what the capture has.

use crate::description::Capture;
use crate::difference::{self, Leeway};
use crate::stage::{Stage, build, read_files};
use crate::tolerance::Traits;
use anyhow::{Context as _, anyhow};
use clwhy_api::queries::{CL_DEVICE_NAME, CL_DRIVER_VERSION};
use clwhy_device::driver::{Context, Info, Kernel, Program, Queue, Service};
use clwhy_device::local::DeviceLocator;
use clwhy_model::rules::kernels::results_differ::Difference;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub struct ReplayRequest {
    /// A whole path.
    pub folder: PathBuf,
    pub device: DeviceLocator,
    /// None for the default: any difference on the capture's own device, and more than rounding on another.
    pub tolerance: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ReplayOutcome {
    Ran {
        /// The device's name.
        device: String,
        differences: Vec<Difference>,
        is_identical: bool,
        has_atomics: bool,
    },
    /// Why it could not be launched.
    Refused(String),
    /// What the driver has said of a launch that did not end well.
    Failed(String),
}

/// It keeps the device open, and its programs built, from one capture to the next.
#[derive(Default)]
pub struct Replayer(Option<Session>);

struct Session {
    /// By their files and options.
    programs: HashMap<Vec<u8>, (Program, Traits)>,
    queue: Queue,
    context: Context,
    /// Its name, and the version of its driver.
    device: [String; 2],
}

impl Service for Replayer {
    const NAME: &'static str = "replay";
    type Request = ReplayRequest;
    type Reply = ReplayOutcome;

    fn answer(&mut self, request: ReplayRequest) -> ReplayOutcome {
        let mut replay = || {
            let session = match &mut self.0 {
                Some(session) => session,
                none => none.insert(Session::open(&request.device)?),
            };
            // The options' paths start from there.
            std::env::set_current_dir(&request.folder)?;
            session.replay(
                &Capture::read(&request.folder)?,
                &request.folder,
                request.tolerance,
            )
        };
        replay().unwrap_or_else(|error: anyhow::Error| ReplayOutcome::Refused(format!("{error:#}")))
    }
}

impl Session {
    fn open(locator: &DeviceLocator) -> anyhow::Result<Self> {
        let device = locator.open().map_err(|it| anyhow!(it))?;
        let context = Context::new(device)?;
        let device = [
            device.text(CL_DEVICE_NAME)?,
            device.text(CL_DRIVER_VERSION)?,
        ];
        Ok(Self {
            programs: HashMap::new(),
            queue: context.queue()?,
            context,
            device,
        })
    }

    fn kernel(&mut self, capture: &Capture, folder: &Path) -> anyhow::Result<(Kernel, Traits)> {
        let program = &capture.program;
        let files = read_files(program, folder)?;
        let key = [serde_json::to_vec(program)?, files.concat()].concat();
        if !self.programs.contains_key(&key) {
            let built = (
                build(&self.context, program, &files)?,
                Traits::of(capture, folder),
            );
            self.programs.insert(key.clone(), built);
        }
        let (program, traits) = &self.programs[&key];
        let kernel = program
            .kernel(&capture.kernel)
            .with_context(|| format!("the program has no kernel `{}`", capture.kernel))?;
        Ok((kernel, *traits))
    }

    fn replay(
        &mut self,
        capture: &Capture,
        folder: &Path,
        tolerance: Option<f64>,
    ) -> anyhow::Result<ReplayOutcome> {
        let (kernel, traits) = self.kernel(capture, folder)?;
        let stage = Stage::new(&self.context, &self.queue, capture)?;
        let mut input_scale = 0.0;
        for (index, memory) in capture.memory.iter().enumerate() {
            let bytes = memory.before.read(folder)?;
            input_scale = difference::float_scale(memory, &bytes).max(input_scale);
            stage.write(index, &bytes)?;
        }
        let _made = stage.set_arguments(&kernel)?;
        self.queue.launch_range(&kernel, &capture.range())?;
        if let Err(failure) = self.queue.finish() {
            return Ok(ReplayOutcome::Failed(failure.to_string()));
        }

        let is_own_device = [&capture.device, &capture.driver] == self.device.each_ref();
        let leeway = Leeway {
            tolerance: tolerance.or(is_own_device.then_some(0.0)),
            traits,
            input_scale,
        };
        let (mut differences, mut is_identical) = (Vec::new(), true);
        for (index, memory) in capture.memory.iter().enumerate() {
            let Some(after) = &memory.after else { continue };
            let (mut expected, found) = (after.read(folder)?, stage.read(index)?);
            memory.clear_padding(&mut expected);
            is_identical &= expected == found;
            differences.extend(difference::compare(memory, [&expected, &found], leeway));
        }
        Ok(ReplayOutcome::Ran {
            device: self.device[0].clone(),
            differences,
            is_identical,
            has_atomics: traits.has_atomics,
        })
    }
}
