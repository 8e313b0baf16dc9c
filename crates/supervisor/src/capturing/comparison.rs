//! Repeats captured launches on a second device, and looks for the cause where one differs.

use clwhy_capture::{Plan, ReplayOutcome, ReplayRequest, Replayer};
use clwhy_device::driver::Server;
use clwhy_device::local::DeviceLocator;
use clwhy_model::rules::kernels::results_differ::{Outcome, ResultsDiffer};
use clwhy_model::{FaultClass, Site, counted};
use clwhy_report::{Finding, Report};
use clwhy_sys::child::{Child, Next};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

/// For one launch, with its build.
const TIME_LIMIT: Duration = Duration::from_secs(600);

pub struct SecondDevice {
    /// In `clwhy devices`.
    pub number: usize,
    pub name: String,
    pub locator: DeviceLocator,
}

pub struct Comparison {
    device: SecondDevice,
    tolerance: Option<f64>,
    server: Option<Server<Replayer>>,
    agreed: u64,
    /// Those that differ, though that may be harmless.
    doubtful: u64,
    /// The kernels of those. Their later launches are not searched for a cause.
    doubtful_kernels: Vec<String>,
    has_diverged: bool,
}

pub struct Divergence {
    pub site: Site,
    pub fault: ResultsDiffer,
    pub causes: Vec<Finding>,
}

pub enum Verdict {
    Same,
    Differs(Box<Divergence>),
    /// With the reason.
    Unknown(String),
}

impl Comparison {
    pub fn new(device: SecondDevice, tolerance: Option<f64>) -> Self {
        Self {
            device,
            tolerance,
            server: None,
            agreed: 0,
            doubtful: 0,
            doubtful_kernels: Vec::new(),
            has_diverged: false,
        }
    }

    /// Only the first launch that differs is reported.
    pub(super) fn is_over(&self) -> bool {
        self.has_diverged
    }

    pub(super) fn compare(&mut self, plan: &Plan, site: Site) -> Verdict {
        if self.has_diverged {
            return Verdict::Same;
        }
        let request = ReplayRequest {
            folder: plan.folder.clone(),
            device: self.device.locator.clone(),
            tolerance: self.tolerance,
        };
        let reply = loop {
            let is_fresh = self.server.is_none();
            let mut server = match self.server.take().map_or_else(Server::start, Ok) {
                Ok(server) => server,
                Err(error) => {
                    return Verdict::Unknown(format!(
                        "no process could be started for the second device: {error}"
                    ));
                }
            };
            let reply = server.ask(&request, TIME_LIMIT, &|| false);
            // A failure may have left the device's context unusable.
            self.server = matches!(
                reply,
                Ok(ReplayOutcome::Ran { .. } | ReplayOutcome::Refused(_))
            )
            .then_some(server);
            // An earlier launch may have damaged the process, so only a fresh one's failure counts.
            if is_fresh || self.server.is_some() {
                break reply;
            }
        };
        let (capture, mut name) = (&plan.capture, self.device.name.clone());
        let (outcome, has_atomics) = match reply {
            Ok(ReplayOutcome::Refused(reason)) => {
                return Verdict::Unknown(format!("on \"{name}\", {reason}"));
            }
            Ok(ReplayOutcome::Ran { differences, .. }) if differences.is_empty() => {
                self.agreed += 1;
                return Verdict::Same;
            }
            Ok(ReplayOutcome::Ran {
                device,
                differences,
                has_atomics,
                ..
            }) => {
                name = device;
                (Outcome::Differences(differences), has_atomics)
            }
            Ok(ReplayOutcome::Failed(reason)) => {
                (Outcome::Stopped(format!("fails ({reason})")), false)
            }
            Err(stop) => (Outcome::Stopped(stop.to_string()), false),
        };
        if has_atomics && self.doubtful_kernels.contains(&capture.kernel) {
            self.doubtful += 1;
            return Verdict::Same;
        }
        let (causes, was_checked) = self.causes(&plan.folder).unwrap_or_default();
        let told = |it: &Finding| {
            let line = String::from_iter(
                it.kernel
                    .as_ref()
                    .and_then(|it| it.line)
                    .map(|it| format!(" in line {it} of the kernel")),
            );
            format!("{}{line}", it.rule)
        };
        let fault = ResultsDiffer {
            kernel: capture.kernel.clone(),
            number: capture.launch,
            devices: [capture.device.clone(), name],
            outcome,
            has_atomics,
            was_checked,
            has_free_groups: capture.local_size.is_none(),
            causes: Some(causes.iter().map(told).collect()),
        };
        match clwhy_model::rule::Rule::class(&fault) {
            FaultClass::Harmless => {
                self.doubtful += 1;
                self.doubtful_kernels.push(capture.kernel.clone());
            }
            _ => (self.has_diverged, self.server) = (true, None),
        }
        Verdict::Differs(Box::new(Divergence {
            site,
            fault,
            causes,
        }))
    }

    /// What all the checks inside kernels find in the launch, and whether they could run.
    fn causes(&self, folder: &Path) -> Option<(Vec<Finding>, bool)> {
        let json = tempfile::NamedTempFile::new().ok()?;
        let mut command = Command::new(std::env::current_exe().ok()?);
        command.args([
            "replay",
            "--check-values",
            "--deep",
            "--no-config",
            "--device",
            &self.device.number.to_string(),
        ]);
        command.arg("--json").arg(json.path()).arg(folder);
        Child::new(command, TIME_LIMIT)
            .watch(|_| Next::Continue)
            .ok()?;
        let report = Report::from_json(&std::fs::read(json.path()).ok()?).ok()?;
        let in_kernel = report
            .alarms()
            .filter(|it| it.kernel.as_ref().is_some_and(|it| it.line.is_some()));
        Some((
            in_kernel.cloned().collect(),
            report.kernel_checks.as_ref()?.checked > 0,
        ))
    }

    pub(super) fn summary(&self) -> String {
        let all = counted(
            self.agreed + self.doubtful + u64::from(self.has_diverged),
            "launch",
        );
        let mut text = format!(
            "compared {all} with \"{}\": {} agreed",
            self.device.name, self.agreed
        );
        text.extend((self.doubtful > 0).then(|| {
            format!(
                ", and {} differed in a way that atomics may explain",
                self.doubtful
            )
        }));
        text + if self.has_diverged {
            "; the comparison ended at the first that differs"
        } else {
            ""
        }
    }
}
