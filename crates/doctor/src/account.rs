//! The chain as it was found, in a few lines.

use super::Examination;
use super::examination::Driver;
use super::run::{SeenDevice, Test};
use super::vendors::Source;
use anstyle::{AnsiColor, Style};
use clwhy_report::{Report, Severity, plain};
use std::fmt::Write;

const BOLD: Style = Style::new().bold();
const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default();

impl Examination {
    /// Styled lines, one for each link.
    pub fn account(&self) -> String {
        let mut text = String::new();
        let mut row = |label: &str, fact: &str, (style, state): (Style, &str)| {
            let colon = if state.is_empty() { "" } else { ": " };
            let _ = writeln!(
                text,
                "{BOLD}{label:<8}{BOLD:#} {}{colon}{style}{state}{style:#}",
                plain(fact)
            );
        };
        let neutral = (Style::new(), "");
        for gpu in &self.machine.gpus {
            let module = gpu.module.as_deref().unwrap_or("none");
            row(
                "gpu",
                &format!("{} (kernel module: {module})", gpu.describe()),
                neutral,
            );
        }
        match (&self.loader, &self.opening.file) {
            (Some(loader), _) => row("loader", &loader.describe(), neutral),
            (None, Some(file)) => row("loader", &file.to_string_lossy(), (BAD, "unusable")),
            (None, None) => row(
                "loader",
                clwhy_device::driver::LOADER_NAME,
                (BAD, "not found"),
            ),
        }
        for layer in &self.layers {
            row(
                "layer",
                &layer.registration.library.to_string_lossy(),
                neutral,
            );
        }
        let place = self.vendors.place.display();
        match self.vendors.chosen_by {
            Some(variable) => row("vendors", &format!("{place} (set by {variable})"), neutral),
            None if self.vendors.place.as_os_str().is_empty() => {}
            None => row("vendors", &place.to_string(), neutral),
        }
        for driver in &self.drivers {
            row("driver", &name(driver), state(driver));
            for device in driver.run.devices() {
                let (style, state) = device_state(device, &driver.run.step);
                row("  device", &device.name, (style, &plain(&state)));
            }
        }
        text + "\n"
    }

    /// The last line.
    pub fn verdict(&self, report: &Report) -> String {
        let count = |severity| report.count(severity);
        let counted = |count: usize, noun: &str| clwhy_model::counted(count as u64, noun);
        let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
        let (working, listed) = (self.working_devices(), self.devices().count());
        let devices = match (errors, working) {
            (_, 0) => "no device works".into(),
            (0, _) => format!("OpenCL works, on {}", counted(working, "device")),
            _ => format!(
                "tried alone, {working} of {} passed",
                counted(listed, "device")
            ),
        };
        let problems = [(errors, "error"), (warnings, "warning")]
            .into_iter()
            .filter(|(count, _)| *count > 0);
        let problems: String = problems
            .map(|(count, noun)| format!("; {}", counted(count, noun)))
            .collect();
        let suppressed = match report.suppressed.len() {
            0 => String::new(),
            count => format!("; {count} suppressed"),
        };
        format!("{BOLD}clwhy: {devices}{problems}{suppressed}{BOLD:#}\n")
    }
}

fn name(driver: &Driver) -> String {
    let library = driver
        .file
        .as_deref()
        .unwrap_or(driver.registration.meant())
        .display()
        .to_string();
    let source = match &driver.registration.source {
        Source::File(file) => file.file_name().unwrap_or_default().to_string_lossy(),
        Source::Variable(variable) => (*variable).into(),
        Source::Loader => return format!("within {library}"),
        Source::Nothing => "no vendor file".into(),
    };
    match driver.registration.flaw {
        Some(_) => source.into(),
        None => format!("{source} -> {library}"),
    }
}

fn state(driver: &Driver) -> (Style, &'static str) {
    let run = &driver.run;
    match () {
        () if driver.registration.flaw.is_some() => (BAD, "broken vendor file"),
        () if driver.same_as.is_some() => (Style::new(), "the same library again"),
        () if run.stop.is_some() && !run.seen.listed => (BAD, "does not start"),
        () if run.seen.opened.is_none() => (BAD, "does not load"),
        () if run.seen.platforms.is_empty() => (Style::new(), "no platform"),
        () if run.devices().next().is_none() => (Style::new(), "no device"),
        () => (Style::new(), ""),
    }
}

fn device_state(device: &SeenDevice, last_step: &str) -> (Style, String) {
    match &device.test {
        Test::Passed => (GOOD, "builds and runs a kernel".into()),
        Test::NoCompiler => (GOOD, "holds a buffer; no compiler".into()),
        Test::Untried => (Style::new(), "not tried".into()),
        Test::Begun => (BAD, format!("stops in {last_step}")),
        Test::Failed { failure, .. } => (BAD, format!("fails at {}", failure.call)),
        Test::Wrong(_) => (BAD, "wrong results".into()),
    }
}
