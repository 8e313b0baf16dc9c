//! The options that choose launches, and that capture or compare them.

use super::KernelCheckOptions;
use crate::choice;
use anyhow::ensure;
use clwhy_channel::kernels::{KernelChecks, LaunchChoice};
use clwhy_supervisor::capturing::{Captures, Comparison, Keeping, SecondDevice};
use clwhy_supervisor::controls::Folder;
use clwhy_supervisor::selection::{Kernels, Launches};
use std::path::PathBuf;

/// Of each kernel, unless `--launches` is given.
const MOST_WATCHED: u64 = 10;
const MOST_CAPTURED: u64 = 100;

#[derive(clap::Args)]
#[command(next_help_heading = "Launches")]
pub struct LaunchOptions {
    /// Save each launch in FOLDER/KERNEL-N, for `clwhy replay` and with a main.c that runs it
    #[arg(long, value_name = "FOLDER")]
    capture: Option<PathBuf>,

    /// With --capture: keep only the launches that get a finding, fail, crash or hang
    #[arg(long, requires = "capture")]
    only_faulty: bool,

    /// Repeat each launch on this device: its number in `clwhy devices`, or a part of its name
    #[arg(long, value_name = "DEVICE")]
    compare_with: Option<String>,

    /// With --compare-with: the relative difference that passes, such as 1e-3; 0 asks for the same bits
    #[arg(long, value_name = "NUMBER", requires = "compare_with", value_parser = tolerance)]
    tolerance: Option<f64>,

    /// Check, capture, compare or watch only kernels of this name, in which * stands for anything; may be repeated
    #[arg(long, value_name = "GLOB")]
    kernel: Vec<String>,

    /// Leave out kernels of this name; may be repeated
    #[arg(long, value_name = "GLOB")]
    skip_kernel: Vec<String>,

    /// Take only these launches of each kernel, such as 3, 10-20, 100- or all
    #[arg(long, value_name = "RANGE")]
    launches: Option<Launches>,
}

/// What is to be done with which launches.
pub struct LaunchWork {
    pub kernels: Kernels,
    pub choice: LaunchChoice,
    pub checks: Option<KernelChecks>,
    pub captures: Option<Captures>,
}

pub fn tolerance(text: &str) -> Result<f64, &'static str> {
    let number = text
        .trim()
        .parse()
        .ok()
        .filter(|it: &f64| (0.0..=1.0).contains(it));
    number.ok_or("give a number from 0 to 1, such as 1e-3")
}

impl LaunchOptions {
    /// Finds the device and makes the folder, so that a mistake is found before the run.
    pub fn load(self, checks: KernelCheckOptions) -> anyhow::Result<LaunchWork> {
        let kernels = Kernels::new(&self.kernel, &self.skip_kernel)?;
        let (given, saves) = (
            self.launches.map(|it| it.0),
            self.capture.is_some() || self.compare_with.is_some(),
        );
        let watched = given.clone().unwrap_or(1..=MOST_WATCHED);
        let launches = if checks.only_watch() && !saves {
            Some(watched.clone())
        } else {
            given.clone()
        };
        let checks = checks.load(watched);
        ensure!(
            checks.is_some() || saves || kernels.are_all() && given.is_none(),
            "--kernel, --skip-kernel and --launches need --check-kernels, --check-values, --capture, --compare-with or --watch"
        );
        let compare_with = |wanted: String| {
            let (number, found) = choice::named(choice::find(&Default::default())?, &wanted)?;
            let device = SecondDevice {
                number,
                name: choice::name_of(&found).into(),
                locator: found.locator,
            };
            anyhow::Ok(Comparison::new(device, self.tolerance))
        };
        let comparison = self.compare_with.map(compare_with).transpose()?;
        let keeping = match (self.only_faulty, given) {
            (true, _) => Keeping::Faults,
            (false, Some(_)) => Keeping::All,
            (false, None) => Keeping::First(MOST_CAPTURED),
        };
        let folder = self.capture.map(Folder::create).transpose()?;
        Ok(LaunchWork {
            choice: LaunchChoice {
                chooses_kernels: !kernels.are_all(),
                earlier: 0,
                launches,
            },
            kernels,
            checks,
            captures: saves.then(|| Captures::new(folder.map(|it| (it, keeping)), comparison)),
        })
    }
}
