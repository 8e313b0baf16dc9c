//! `clwhy replay`: runs a captured launch again, under the probe and in a process of its own.

use crate::choice;
use crate::options::{JsonOption, KernelCheckOptions, PolicyOptions, tolerance};
use anyhow::{Context, bail};
use clwhy_capture::{Capture, ReplayOutcome, ReplayRequest, Replayer};
use clwhy_channel::Settings;
use clwhy_channel::kernels::LaunchChoice;
use clwhy_device::driver::Service;
use clwhy_device::local::LocalDevice;
use clwhy_model::Fault;
use clwhy_model::rules::kernels::results_differ::{Outcome, ResultsDiffer};
use clwhy_report::{Severity, plain};
use clwhy_supervisor::output::say;
use clwhy_supervisor::run;
use clwhy_sys::paths::quoted;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// The hidden subcommand that is the host program of a replay.
pub const HOST_SUBCOMMAND: &str = "replay-host";
const REQUEST: &str = "request.json";
const OUTCOME: &str = "outcome.json";

#[derive(clap::Args)]
pub struct Args {
    /// One launch's folder, as `run --capture` wrote it; its source may have been edited
    folder: PathBuf,

    /// Run it on this device: its number in `clwhy devices`, or a part of its name [default: the capture's, or else the first]
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,

    /// The relative difference that passes, such as 1e-3 [default: none on the capture's device, and rounding on another]
    #[arg(long, value_name = "NUMBER", value_parser = tolerance)]
    tolerance: Option<f64>,

    /// Also show notes: findings that are harmless
    #[arg(long)]
    notes: bool,

    #[command(flatten)]
    json: JsonOption,

    #[command(flatten)]
    kernels: KernelCheckOptions,

    #[command(flatten)]
    policy: PolicyOptions,
}

/// `errand` is a folder with the request, and gets the outcome.
pub fn host(errand: &Path) -> anyhow::Result<ExitCode> {
    let outcome =
        Replayer::default().answer(serde_json::from_slice(&fs::read(errand.join(REQUEST))?)?);
    fs::write(errand.join(OUTCOME), serde_json::to_vec(&outcome)?)?;
    Ok(ExitCode::from(u8::from(!matches!(
        outcome,
        ReplayOutcome::Ran { .. }
    ))))
}

fn device(wanted: Option<&str>, capture: &Capture) -> anyhow::Result<LocalDevice> {
    let all = choice::find(&Default::default())?;
    if let Some(wanted) = wanted {
        return Ok(choice::named(all, wanted)?.1);
    }
    let own = all
        .iter()
        .position(|it| choice::name_of(it) == capture.device);
    all.into_iter()
        .nth(own.unwrap_or(0))
        .context("there is no device to run it on")
}

/// Says how it went, unless that is a fault.
fn conclude(capture: &Capture, outcome: ReplayOutcome) -> Option<Fault> {
    let name = clwhy_report::kernel_name::readable(&capture.kernel);
    let launch = format!("launch {} of `{name}`", capture.launch);
    let line = match outcome {
        ReplayOutcome::Ran {
            device,
            differences,
            has_atomics,
            ..
        } if !differences.is_empty() => {
            return Some(
                ResultsDiffer {
                    kernel: capture.kernel.clone(),
                    number: capture.launch,
                    devices: [capture.device.clone(), device],
                    outcome: Outcome::Differences(differences),
                    has_atomics,
                    has_free_groups: capture.local_size.is_none(),
                    was_checked: false,
                    causes: None,
                }
                .into(),
            );
        }
        ReplayOutcome::Ran {
            device,
            is_identical,
            ..
        } => {
            let result = match (
                capture.memory.iter().any(|it| it.after.is_none()),
                is_identical,
            ) {
                (true, _) => {
                    "it had not ended when it was captured, so there are no outputs to compare"
                }
                (false, true) => "its outputs are the captured ones, byte for byte",
                (false, false) => "its outputs are the captured ones, within the tolerance",
            };
            format!("replayed {launch} on \"{device}\": {result}")
        }
        ReplayOutcome::Refused(reason) => format!("cannot replay {launch}: {reason}"),
        ReplayOutcome::Failed(reason) => format!("{launch} has failed: {reason}"),
    };
    say(&plain(&line));
    None
}

pub fn main(args: Args, probe: &run::ProbeLibrary) -> anyhow::Result<ExitCode> {
    let folder = match args.folder.is_file() {
        true => args
            .folder
            .parent()
            .filter(|it| *it != Path::new(""))
            .unwrap_or(Path::new(".")),
        false => &args.folder,
    };
    let capture = match Capture::open(folder) {
        Ok(capture) => capture,
        Err(error) => bail!(
            "{}",
            plain(&format!(
                "cannot open the capture {}: {error:#}",
                quoted(folder)
            ))
        ),
    };
    let ((policy, delivery), json) = (args.policy.load()?, args.json.open()?);
    let request = ReplayRequest {
        folder: std::path::absolute(folder)?,
        device: device(args.device.as_deref(), &capture)?.locator,
        tolerance: args.tolerance,
    };
    let errand = tempfile::tempdir().context("cannot make a temporary folder")?;
    fs::write(errand.path().join(REQUEST), serde_json::to_vec(&request)?)?;
    let outcome = || serde_json::from_slice(&fs::read(errand.path().join(OUTCOME)).ok()?).ok();
    let source = capture
        .program
        .units
        .first()
        .filter(|_| capture.program.units.len() == 1);
    let run = run::RunOptions {
        probe,
        command: &[
            std::env::current_exe()?.into(),
            HOST_SUBCOMMAND.into(),
            errand.path().into(),
        ],
        settings: Settings {
            kernels: args.kernels.load(1..=u64::MAX),
            choice: LaunchChoice {
                earlier: capture.launch.saturating_sub(1),
                ..LaunchChoice::default()
            },
            ..Settings::default()
        },
        controller: Default::default(),
        variables: Vec::new(),
        chosen_kernels: Default::default(),
        captures: None,
        profiler: None,
        replay: Some(run::Replay {
            source: source.map_or("kernel source".into(), |it| {
                folder.join(&it.file).display().to_string()
            }),
            conclude: &|| conclude(&capture, outcome()?),
        }),
        policy,
        saves_report: args.json.path().is_some(),
        show_notes: args.notes,
    };
    let (report, status) = run::run(run, &mut Default::default())?;
    json.write(&report)?;
    delivery.finish(&report)?;
    Ok(clwhy_sys::signals::pass_on_ending(i32::from(
        status != 0 || report.count(Severity::Error) > 0,
    )))
}
